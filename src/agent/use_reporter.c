#include "agent/use_reporter.h"

#include <sys/param.h>

#include "base/alloc.h"

/* Each wait is a quarter longer than the last, so that a leader of thousands of nodes hears little
 * from those where nothing starts or ends. */
enum {
    FIRST_WAIT_MS = 500,
    LAST_WAIT_MS = 10000,
};

struct reporter {
    struct uplink *uplink;
    struct subscriber subscriber;
    gather_fn *gather;
    void *context;
    struct timer timer;
    int64_t wait_ms;
};

static void report(void *context)
{
    struct reporter *reporter = context;
    Uses *uses = reporter->gather(reporter->context);

    if (uses->n_all)
        uplink_send(reporter->uplink, &MESSAGE(USES, uses, uses));
    wire_free(uses);
    reporter->wait_ms = MIN(reporter->wait_ms + reporter->wait_ms / 4, LAST_WAIT_MS);
    timer_set(&reporter->timer, reporter->wait_ms);
}

/* After the agent's report, which is what makes the node known. */
static void on_new_leader(void *context)
{
    timer_set(&((struct reporter *)context)->timer, 0);
}

static bool has_launch(const Plan *plan)
{
    for (size_t i = 0; i < plan->n_attempts; i++)
        if (plan->attempts[i]->launch)
            return true;
    return false;
}

static void on_message(void *context, const Message *message)
{
    struct reporter *reporter = context;

    if (message->kind_case == MESSAGE__KIND_PLAN && has_launch(message->plan)) {
        reporter->wait_ms = FIRST_WAIT_MS;
        timer_within(&reporter->timer, FIRST_WAIT_MS);
    }
}

void reporter_start(struct uplink *uplink, gather_fn *gather, void *context)
{
    struct reporter *reporter = NEW(struct reporter);

    *reporter = (struct reporter){
        uplink, {reporter, on_new_leader, on_message}, gather, context, .wait_ms = FIRST_WAIT_MS};
    timer_init(&reporter->timer, uplink->host->loop, report, reporter);
    uplink_subscribe(uplink, &reporter->subscriber);
}
