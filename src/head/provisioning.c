#include "head/provisioning.h"

#include "base/alloc.h"
#include "base/log.h"
#include "head/proposer.h"
#include "head/provider.h"
#include "model/policy/queue.h"
#include "net/timer.h"
#include "sched/sched.h"

enum {
    GATHER_MS = 50, /* so that a burst of jobs makes one order */
    TICK_MS = 500,
    RETRY_MS = 10000, /* after the provider has failed */
    MAX_CALLS = 32,   /* at once */
};

/* A call of the provider for one node. It is kept after a failure, until it may be made again. */
struct provider_call {
    const char *node;
    struct provisioning *provisioning;
    bool returns;
    int64_t retry_ms; /* 0 while it is under way */
    struct tree_link link;
};

struct provisioning {
    struct head *head;
    struct tree calls; /* by node */
    size_t running;
    size_t undecided; /* commands that are proposed and not applied */
    struct timer timer;
};

static void on_applied(struct head *head, const struct callback *callback,
                       const struct outcome *outcome)
{
    (void)callback, (void)outcome;
    head->provisioning->undecided--;
    timer_within(&head->provisioning->timer, GATHER_MS);
}

static void submit(struct provisioning *provisioning, const Command *command)
{
    provisioning->undecided++;
    propose(provisioning->head->proposer, command, (struct callback){on_applied});
}

static void report(struct provisioning *provisioning, const char *node, LeaseNews__What what,
                   const char *reason)
{
    LeaseNews news = LEASE_NEWS__INIT;

    news.node = lend(node);
    news.what = what;
    news.reason = lend(reason);
    if (provisioning->head->leading)
        submit(provisioning, &COMMAND(LEASE_NEWS, lease_news, &news));
}

static void forget(struct provider_call *call)
{
    tree_remove(&call->provisioning->calls, call);
    free((char *)call->node);
    free(call);
}

static void on_called(void *context, const char *failure)
{
    struct provider_call *call = context;
    struct provisioning *provisioning = call->provisioning;

    provisioning->running--;
    if (failure)
        log_line("the provider fails to bring %s %s: %s", call->node, call->returns ? "down" : "up",
                 failure);
    if (failure && call->returns) {
        call->retry_ms = loop_now_ms(provisioning->head->host->loop) + RETRY_MS;
        return;
    }
    report(provisioning, call->node,
           call->returns ? LEASE_NEWS__WHAT__RETURNED
           : failure     ? LEASE_NEWS__WHAT__FAILED
                         : LEASE_NEWS__WHAT__GRANTED,
           failure ? failure : "");
    forget(call);
}

static void call_if_free(struct provisioning *provisioning, const struct node *node, bool returns)
{
    const struct head *head = provisioning->head;
    struct provider_call *call = tree_find(&provisioning->calls, node);

    if (call && call->retry_ms && call->retry_ms <= loop_now_ms(head->host->loop))
        forget(call);
    else if (call || provisioning->running >= MAX_CALLS)
        return;
    call = NEW(struct provider_call);
    *call = (struct provider_call){copy_string(node->name), provisioning, returns};
    tree_insert(&provisioning->calls, call);
    provisioning->running++;
    call_provider(head, node, returns, on_called, call);
}

static void tend(struct provisioning *provisioning, const struct node *node, bool is_needed)
{
    const struct state *state = provisioning->head->state;
    const Lease *lease = node->record->lease;
    int64_t now_ms = head_now_ms(provisioning->head);
    bool is_idle = !is_needed && now_ms - lease->last_used_ms >=
                                     1000 * POLICY_NUMBER(state, node->queue, provision_idle_s);
    bool is_late =
        now_ms - lease->since_ms >= 1000 * POLICY_NUMBER(state, node->queue, provision_timeout_s);

    if (lease->phase == LEASE__PHASE__ORDERED ||
        (lease->phase == LEASE__PHASE__RETURNING && node->jobs == 0))
        call_if_free(provisioning, node, lease->phase == LEASE__PHASE__RETURNING);
    else if (lease->phase == LEASE__PHASE__BOOTING && is_late)
        report(provisioning, node->name, LEASE_NEWS__WHAT__FAILED,
               "its agent did not join within provision_timeout");
    else if (lease->phase == LEASE__PHASE__IN_USE && node->jobs == 0 &&
             (is_idle || node->record->down))
        report(provisioning, node->name, LEASE_NEWS__WHAT__UNNEEDED, "");
}

static void tend_queue(struct provisioning *provisioning, const struct queue *queue)
{
    const struct state *state = provisioning->head->state;
    struct demand demand = queue_is_elastic(queue) ? demand_of(state, queue) : (struct demand){0};
    OrderNodes order = ORDER_NODES__INIT;
    bool is_awaiting = false;

    for (size_t i = 0; i < tree_count(&state->nodes); i++) {
        const struct node *node = state->roster[i];

        if (node->queue == queue && node->record->lease) {
            is_awaiting |= node->record->lease->phase < LEASE__PHASE__IN_USE;
            tend(provisioning, node, demand.needed && demand.needed[i]);
        }
    }
    order.queue = lend(queue->name);
    order.count = CHOSEN(provision_mode, queue->record->provision) == PROVISION_ALL_AT_ONCE
                      ? demand.new_nodes
                      : demand.new_nodes && !is_awaiting;
    if (order.count > 0 && *POLICY_TEXT(state, queue, provision_command) &&
        head_now_ms(provisioning->head) - queue->record->provision_failed_ms >= RETRY_MS)
        submit(provisioning, &COMMAND(ORDER_NODES, order_nodes, &order));
    free(demand.needed);
}

/* A queue that is elastic no longer may still have leases. */
static bool is_concerned(const struct state *state, const struct queue *queue)
{
    return queue_is_elastic(queue) || (queue->node_count > 0 && state->server->last_lease > 0);
}

static void on_timer(void *context)
{
    struct provisioning *provisioning = context;
    const struct state *state = provisioning->head->state;

    if (provisioning->undecided > 0 || state->is_half_configured)
        return;
    TREE_EACH (const struct queue, queue, &state->queues) {
        if (is_concerned(state, queue)) {
            tend_queue(provisioning, queue);
            timer_within(&provisioning->timer, TICK_MS);
        }
    }
}

struct provisioning *provisioning_new(struct head *head)
{
    struct provisioning *provisioning = NEW(struct provisioning);

    *provisioning = (struct provisioning){head, TREE(struct provider_call, link, by_name)};
    timer_init(&provisioning->timer, head->host->loop, on_timer, provisioning);
    return provisioning;
}

void provisioning_note_change(struct provisioning *provisioning)
{
    timer_within(&provisioning->timer, GATHER_MS);
}

/* Calls that are under way go on, and their news still counts if this head leads when they end. */
void provisioning_reset(struct provisioning *provisioning)
{
    provisioning->undecided = 0;
    timer_stop(&provisioning->timer);
    if (provisioning->head->leading)
        provisioning_note_change(provisioning);
}
