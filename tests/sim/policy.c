/* policy.c - the simulated site's queues, changes to them, and what the policy obliges the state
 * to. */
#include <inttypes.h>

#include "model/policy/charge.h"
#include "sim/sim.h"

/* Every change of policy gives them all one kill_delay, so that a part of one would show. */
static const char *const queues[][2] = {
    {"workq", ""},
    {LIMITED_QUEUE,
     "max_run=[o:PBS_ALL=2],max_run_soft=[u:PBS_GENERIC=1],charge_policy=core_hours"},
    {"router", "queue_type=route,route_destinations=" LIMITED_QUEUE},
    {"idle", "preempt=suspend,Priority=-1"},
    {REQUEUED_QUEUE, "preempt=requeue,Priority=-2"},
    {ELASTIC_QUEUE,
     "provision=fast,provision_command=simulated,provision_max_nodes=2,provision_timeout=1"},
};

static void add_setting(Configure *step, const char *name, const char *value)
{
    Setting *setting = WIRE_NEW(setting);

    wire_set(&setting->name, name);
    wire_set(&setting->value, value);
    APPEND(step->settings, step->n_settings, setting);
}

static Configure *add_step(Reconfigure *request, Configure__Action action, Kind kind,
                           const char *name)
{
    Configure *step = WIRE_NEW(configure);

    step->action = action;
    step->kind = kind;
    wire_set(&step->name, name);
    APPEND(request->steps, request->n_steps, step);
    return step;
}

static const char *one_of(const char *const *words, size_t count)
{
    return words[between(0, (int64_t)count - 1)];
}

Reconfigure *some_policy(void)
{
    static const char *const job_orders[] = {"priority", "fifo", "fairshare", "small_first"};
    static const char *const node_orders[] = {"pack", "spread", "name", "largest"};
    struct shown kill_delay = show_integer(between(1, 100));
    Reconfigure *request = WIRE_NEW(reconfigure);
    Configure *server = add_step(request, CONFIGURE__ACTION__SET, KIND__SERVER, "");

    add_setting(server, "job_order", one_of(job_orders, COUNT(job_orders)));
    add_setting(server, "node_order", one_of(node_orders, COUNT(node_orders)));
    add_setting(server, "backfill_depth", show_integer(between(0, 3)).text);
    add_setting(server, "backfill_order", chance(50) ? "queue" : "shortest");
    ARRAY_EACH (queue, queues) {
        Configure *step = add_step(request, CONFIGURE__ACTION__CREATE, KIND__QUEUE, (*queue)[0]);

        add_setting(step, "enabled", "true");
        add_setting(step, "started", "true");
        add_setting(step, "kill_delay", kill_delay.text);
        EACH_ITEM (item, (*queue)[1]) {
            char *value = item.text;
            const char *name = strsep(&value, "=");

            add_setting(step, name, value);
        }
    }
    return request;
}

const char *some_queue(void)
{
    return chance(3) ? ELASTIC_QUEUE : queues[between(0, COUNT(queues) - 2)][0];
}

void check_policy_is_whole(const struct state *state)
{
    const struct queue *first = tree_first(&state->queues);

    if (state->is_half_configured)
        return;
    if (tree_count(&state->queues) > 1 && tree_count(&state->queues) != COUNT(queues))
        violation("a part of the queues has been created");
    TREE_EACH (const struct queue, queue, &state->queues)
        if (queue->record->kill_delay_s != first->record->kill_delay_s)
            violation("a part of a policy has taken effect");
}

static int64_t kill_delay_of(const Object *queue)
{
    size_t i = 0;

    while (!same(queue->values[i]->name, "kill_delay"))
        i++;
    return queue->values[i]->number;
}

void check_queues_are_whole(const Reply *listing)
{
    for (size_t i = 0; i < listing->n_objects; i++)
        if ((listing->n_objects > 1 && listing->n_objects != COUNT(queues)) ||
            kill_delay_of(listing->objects[i]) != kill_delay_of(listing->objects[0]))
            violation("a user has been shown a part of a policy");
    cover("reads of the policy");
}

void check_charges(const struct state *state, int64_t jobs, int64_t core_seconds)
{
    struct bytes packed;

    for (struct key key = key_on(SHELF_CHARGES); records_next(state->records, &key, &packed);) {
        ChargeRecord *sum = must(WIRE_UNPACK(charge_record, packed));

        jobs -= sum->jobs;
        core_seconds -= sum->charged_core_seconds;
        wire_free(sum);
    }
    if (jobs || core_seconds)
        violation("the charges are off by %" PRId64 " jobs and %" PRId64 " core-seconds", jobs,
                  core_seconds);
}
