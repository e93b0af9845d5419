/* fleet.c - simulated nodes that say what the benchmarks time.
 *
 * It prints "term T at MS" once every node has had a plan from the leader of that term. SIGUSR1 has
 * it end one job, and it prints "refill MS" when that node next gets a launch. It prints "launched"
 * once every node has had one. With a NETWORK, the nodes take steps; see launchers.h. */

#include "fleet/fleet.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/words.h"
#include "bench/launchers.h"
#include "fleet/pretend.h"
#include "net/loop.h"

static struct watch {
    uint64_t planned_term;
    int64_t freed_ms; /* 0 unless it awaits a launch */
    bool has_launched;
} * watches;
static unsigned network;

static void count_plan(const struct fleet_node *node, struct watch *watch)
{
    static uint64_t term;
    static size_t planned; /* in that term */

    if (watch->planned_term == node->uplink->term || node->uplink->term < term)
        return;
    watch->planned_term = node->uplink->term;
    planned = watch->planned_term > term ? 1 : planned + 1;
    term = watch->planned_term;
    if (planned == node->fleet->count)
        printf("term %" PRIu64 " at %" PRId64 "\n", term, loop_now_ms(node->host.loop));
}

static void count_launch(const struct fleet_node *node, struct watch *watch)
{
    static size_t launched;

    if (watch->freed_ms)
        printf("refill %" PRId64 "\n", loop_now_ms(node->host.loop) - watch->freed_ms);
    if (!watch->has_launched && ++launched == node->fleet->count)
        puts("launched");
    watch->freed_ms = 0;
    watch->has_launched = true;
}

static void on_plan(struct fleet_node *node, const Plan *plan)
{
    struct watch *watch = &watches[node - node->fleet->nodes];

    count_plan(node, watch);
    for (size_t i = 0; i < plan->n_attempts; i++)
        if (plan->attempts[i]->launch)
            count_launch(node, watch);
}

static void free_some_cores(void *context)
{
    const struct fleet *fleet = context;

    for (size_t tries = 0; tries < fleet->count; tries++) {
        size_t i = arc4random_uniform((uint32_t)fleet->count);

        if (!watches[i].freed_ms && end_one_attempt(fleet->nodes[i].spool)) {
            watches[i].freed_ms = loop_now_ms(fleet->nodes[i].host.loop);
            return;
        }
    }
}

static void equip(struct fleet_node *node)
{
    take_steps(node, network);
}

int main(int argc, char **argv)
{
    static struct fleet fleet = {.planned = on_plan};
    struct words names = {0};

    if (argc != 6 && argc != 7)
        die(2, "usage: fleet CONFIG AUTHORITY PREFIX NODES NCPUS [NETWORK]");

    const struct host *model = host_start(argv[1]);

    setlinebuf(stdout);
    while (names.count < strtoul(argv[4], NULL, 10))
        words_printf(&names, "%s%zu", argv[3], names.count + 1);
    watches = NEW_ARRAY(struct watch, names.count);
    fleet.ncpus = strtol(argv[5], NULL, 10);
    network = argv[6] ? (unsigned)strtoul(argv[6], NULL, 10) : 0;
    fleet.equip = network ? equip : NULL;
    fleet_start(&fleet, model, argv[2], names.all, names.count);
    words_free(&names);
    loop_on_signal(model->loop, SIGUSR1, free_some_cores, &fleet);
    loop_run(model->loop);
    return 0;
}
