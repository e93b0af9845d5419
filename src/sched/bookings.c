/* bookings.c - the running and planned jobs of some nodes, as a chart needs them. */
#include <sys/param.h>

#include "model/state/job_id.h"
#include "model/state/job_state.h"
#include "sched/explain.h"
#include "wire/object.h"

enum {
    MAX_NODES = 48,
    MAX_JOBS_PER_NODE = 256,
};

static Object *add_booking(Reply *reply, const struct state *state, const struct job *job,
                           const struct fit *fit, const struct node *node)
{
    int64_t ncpus = 0;

    EACH_PIECE (piece, fit)
        ncpus += piece->node == node ? piece->count * piece->ncpus : 0;
    if (ncpus == 0)
        return NULL;

    Object *object = reply_add_object(reply, KIND__BOOKING, name_of(state, record_of(job)).text);

    object_add_text(object, "node", node->name);
    object_add_text(object, "Job_Name", record_of(job)->spec->name);
    object_add_text(object, "euser", record_of(job)->owner);
    object_add_number(object, "ncpus", TYPE__INTEGER,
                      record_of(job)->needs->exclusive ? node->capacity.of[NCPUS] : ncpus);
    return object;
}

static void add_times(Object *object, const char *kind, int64_t start_ms, int64_t end_ms)
{
    object_add_text(object, "kind", kind);
    if (start_ms != NEVER)
        object_add_number(object, "start", TYPE__TIME, start_ms);
    if (end_ms != NEVER)
        object_add_number(object, "end", TYPE__TIME, end_ms);
}

static void add_running(Reply *reply, const struct state *state, const struct node *node)
{
    int count = 0;

    TREE_EACH (const struct node_job, allocation, &node->allocations) {
        const struct job *job = allocation->job;

        if (job_holds_cpus(record_of(job)) && count++ < MAX_JOBS_PER_NODE)
            add_times(add_booking(reply, state, job, &job->fit, node),
                      record_of(job)->attempt->choice->backfilled_past ? "backfilled" : "running",
                      record_of(job)->attempt->started_ms, job->end_ms);
    }
}

static void add_planned(Reply *reply, const struct pass *pass, const struct node *node)
{
    for (size_t i = 0; i < pass->top_jobs.count; i++) {
        const struct top_job *top = &pass->top_jobs.all[i];
        int64_t start_ms = top->start_ms;
        Object *object = add_booking(reply, pass->state, top->job, &top->fit, node);

        if (object)
            add_times(object, "reserved", start_ms,
                      start_ms == NEVER ? NEVER : job_deadline_ms(record_of(top->job), start_ms));
    }
}

void explain_bookings(struct explainer *explainer, const char *first_node, Reply *reply)
{
    const struct state *state = explainer->state;
    size_t first = *first_node ? tree_count_before(&state->nodes, &first_node) : 0;

    for (size_t i = first; i < MIN(tree_count(&state->nodes), first + MAX_NODES); i++) {
        const struct node *node = state->roster[i];

        object_add_number(reply_add_object(reply, KIND__NODE, node->name), "ncpus", TYPE__INTEGER,
                          node->capacity.of[NCPUS]);
        add_running(reply, state, node);
        if (state->server->scheduling)
            add_planned(reply, actual_pass(explainer), node);
    }
    if (first + MAX_NODES < tree_count(&state->nodes))
        wire_set(&reply->cursor, state->roster[first + MAX_NODES]->name);
}
