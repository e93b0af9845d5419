/* fleet.c - thousands of nodes in one process: real agents with TLS links of their own, on spools
 * that only pretend.
 *
 * It prints "term T at MS" once every node has had a plan from the leader of that term. SIGUSR1 has
 * it end one job, and it prints "refill MS" when that node next gets a launch. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/agent.h"
#include "agent/use_reporter.h"
#include "base/alloc.h"
#include "base/file.h"
#include "base/log.h"
#include "base/units.h"
#include "bench/pretend.h"
#include "net/authority.h"

struct member {
    struct fleet *fleet;
    struct host host;
    struct uplink *uplink;
    struct spool *spool;
    struct subscriber subscriber;
    uint64_t planned_term;
    int64_t freed_ms; /* 0 unless it awaits a launch */
};

struct fleet {
    struct member *members;
    size_t count;
    uint64_t term;
    size_t planned; /* in that term */
    size_t started;
    int64_t ncpus;
};

static void start_next(struct fleet *fleet);

static void note_plan(struct member *member)
{
    struct fleet *fleet = member->fleet;

    if (member->planned_term == member->uplink->term || member->uplink->term < fleet->term)
        return;
    if (!member->planned_term)
        start_next(fleet);
    member->planned_term = member->uplink->term;
    fleet->planned = member->planned_term > fleet->term ? 1 : fleet->planned + 1;
    fleet->term = member->planned_term;
    if (fleet->planned == fleet->count)
        printf("term %" PRIu64 " at %" PRId64 "\n", fleet->term, loop_now_ms(member->host.loop));
}

static void on_message(void *context, const Message *message)
{
    struct member *member = context;

    if (message->kind_case != MESSAGE__KIND_PLAN)
        return;
    note_plan(member);
    for (size_t i = 0; i < message->plan->n_attempts && member->freed_ms; i++) {
        if (message->plan->attempts[i]->launch) {
            printf("refill %" PRId64 "\n", loop_now_ms(member->host.loop) - member->freed_ms);
            member->freed_ms = 0;
        }
    }
}

static void free_some_cores(void *context)
{
    const struct fleet *fleet = context;

    for (size_t tries = 0; tries < fleet->count; tries++) {
        struct member *member = &fleet->members[arc4random_uniform((uint32_t)fleet->count)];

        if (!member->freed_ms && end_one_attempt(member->spool)) {
            member->freed_ms = loop_now_ms(member->host.loop);
            return;
        }
    }
}

static struct credentials *enroll(const struct authority *authority, const char *name)
{
    int fd = memfd_create("host.pem", 0);
    struct credentials *credentials = NULL;
    struct text pem = {0};
    struct error error = {"cannot keep a certificate"};

    if (!authority_issue(authority, name, ROLE_NODE, 365, &pem, &error) ||
        !write_all(fd, text_bytes(&pem)) ||
        !(credentials =
              credentials_load(path_in("/proc/self/fd", show_integer(fd).text).text, &error)))
        die(EXIT_FAILURE, "%s", error.text);
    text_free(&pem);
    close(fd);
    return credentials;
}

static Uses *gather_uses(void *member)
{
    return pretended_uses(((struct member *)member)->spool);
}

/* A few at a time, or all would be in the middle of their handshakes for minutes. */
static void start_next(struct fleet *fleet)
{
    if (fleet->started == fleet->count)
        return;

    struct member *member = &fleet->members[fleet->started++];
    Machine *machine = WIRE_NEW(machine);
    struct error error;

    machine->ncpus = fleet->ncpus;
    machine->mem_bytes = fleet->ncpus * 8 * GIB;
    machine->sockets = 2;
    member->host.identity = credentials_identity(member->host.credentials);
    member->uplink = uplink_new(&member->host);
    member->subscriber = (struct subscriber){member, .message = on_message};
    if (!agent_start(member->uplink, machine, NULL, &error))
        die(EXIT_FAILURE, "%s", error.text);
    member->spool = newest_spool();
    uplink_subscribe(member->uplink, &member->subscriber);
    reporter_start(member->uplink, gather_uses, member);
}

int main(int argc, char **argv)
{
    static struct fleet fleet;
    struct error error;

    if (argc != 6)
        die(2, "usage: fleet CONFIG AUTHORITY PREFIX NODES NCPUS");

    const struct host *model = host_start(argv[1]);
    struct authority *authority = authority_load(argv[2], &error);

    if (!authority)
        die(EXIT_FAILURE, "%s", error.text);
    setlinebuf(stdout);
    fleet.count = strtoul(argv[4], NULL, 10);
    fleet.members = NEW_ARRAY(struct member, fleet.count);
    for (size_t i = 0; i < fleet.count; i++) {
        char *name = format_string("%s%zu", argv[3], i + 1);

        fleet.members[i] = (struct member){&fleet, *model};
        fleet.members[i].host.credentials = enroll(authority, name);
        free(name);
    }
    authority_free(authority);
    fleet.ncpus = strtol(argv[5], NULL, 10);
    for (int i = 0; i < 32; i++)
        start_next(&fleet);
    loop_on_signal(model->loop, SIGUSR1, free_some_cores, &fleet);
    loop_run(model->loop);
    return 0;
}
