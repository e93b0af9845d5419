#include "agent/maintainer.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/log.h"
#include "net/site_program.h"

struct maintainer {
    struct host *host;
    struct agent *agent;
    struct health *health;
};

struct chore {
    const struct maintainer *maintainer;
    uint64_t number;
    bool reboots;
};

static void on_checked(void *context)
{
    struct chore *chore = context;

    agent_report_order(chore->maintainer->agent, chore->number, NULL);
    free(chore);
}

/* The heads learn of a reboot from the next agent's boot. */
static void on_done(void *context, const char *failure)
{
    struct chore *chore = context;

    log_line("its %s program has %s%s", chore->reboots ? "reboot" : "maintenance",
             failure ? "failed: " : "succeeded", failure ? failure : "");
    if (!failure && !chore->reboots && chore->maintainer->health) {
        health_check_afresh(chore->maintainer->health, on_checked, chore);
        return;
    }
    agent_report_order(chore->maintainer->agent, chore->number, failure);
    free(chore);
}

static void on_order(void *context, const MaintenanceOrder *order)
{
    const struct maintainer *maintainer = context;
    const struct config *config = &maintainer->host->config;
    const char *program = order->reboots ? config->reboot : config->maintenance;

    if (!program) {
        agent_report_order(maintainer->agent, order->number,
                           order->reboots
                               ? "its configuration has no reboot program under [node]"
                               : "its configuration has no maintenance program under [node]");
        return;
    }

    struct chore *chore = NEW(struct chore);

    *chore = (struct chore){maintainer, order->number, order->reboots};
    log_line("running %s", program);
    run_script(maintainer->host->loop, (const char *[]){program, NULL}, (struct bytes){0},
               1000 * order->timeout_s, on_done, chore);
}

void maintainer_start(struct host *host, struct agent *agent, struct health *health)
{
    struct maintainer *maintainer = NEW(struct maintainer);

    *maintainer = (struct maintainer){host, agent, health};
    agent_take_orders(agent, on_order, maintainer);
}
