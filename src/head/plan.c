#include "head/plan.h"

#include "base/alloc.h"
#include "model/blob.h"
#include "model/job.h"

enum {
    PLAN_BYTES = 4 << 20
}; /* a plan's launches end with the one that passes this */

static int in_order(const void *left, const void *right)
{
    const struct attempt_id *a = left;
    const struct attempt_id *b = right;

    return a->job_id != b->job_id ? COMPARE(a->job_id, b->job_id) : COMPARE(a->number, b->number);
}

void known_from_report(struct known *known, const Report *report)
{
    free(known->attempts);
    *known = (struct known){NEW_ARRAY(struct attempt_id, report->n_attempts), report->n_attempts};
    for (size_t i = 0; i < known->count; i++)
        known->attempts[i] =
            (struct attempt_id){report->attempts[i]->job_id, report->attempts[i]->attempt};
    qsort(known->attempts, known->count, sizeof *known->attempts, in_order);
}

static void expand(const struct state *state, const JobRecord *job, char **pattern)
{
    char *path = job_expand_path(state, job, *pattern);

    wire_set(pattern, path);
    free(path);
}

static Launch *launch_of(const struct state *state, const struct job *job)
{
    Launch *launch = WIRE_NEW(launch);
    JobRecord *record = launch->job = wire_copy(job->record);

    expand(state, record, &record->output_path);
    expand(state, record, &record->error_path);
    wire_set(&launch->job_name, job_name(state, job->id).text);
    launch->script = wire_copy_bytes(blob_get(state->records, record->script));
    launch->command = wire_copy_bytes(blob_get(state->records, record->command));
    launch->environment = wire_copy_bytes(blob_get(state->records, record->environment));
    launch->kill_delay_s = job->queue->record->kill_delay_s;
    return launch;
}

Plan *plan_new(const struct state *state, const struct node *node, struct known *known, bool *whole)
{
    struct known now = {NEW_ARRAY(struct attempt_id, tree_count(&node->allocations))};
    Plan *plan = WIRE_NEW(plan);
    size_t bytes = 0;

    *whole = true;
    wire_set(&plan->boot, node->record->machine->boot);
    TREE_EACH (const struct allocation, allocation, &node->allocations) {
        const struct job *job = allocation->job;
        struct attempt_id id = {job->id, job->record->attempt};

        if (job->allocations[0].node != node ||
            (job->record->n_awaited > 0 && job->record->state == JOB_STATE__RUNNING))
            continue;

        PlannedAttempt *attempt = WIRE_NEW(planned_attempt);
        bool has_it = bsearch(&id, known->attempts, known->count, sizeof id, in_order);

        attempt->job_id = id.job_id;
        attempt->attempt = id.number;
        /* A restored attempt that the node does not have is over, and must not begin again. */
        attempt->stop =
            job->record->state == JOB_STATE__EXITING || (job->record->restored && !has_it);
        attempt->suspend = job->record->state == JOB_STATE__SUSPENDED;
        if (!has_it && !attempt->stop && bytes < PLAN_BYTES) {
            attempt->launch = launch_of(state, job);
            bytes += launch__get_packed_size(attempt->launch);
        }
        if (has_it || attempt->stop || attempt->launch)
            now.attempts[now.count++] = id;
        else
            *whole = false;
        APPEND(plan->attempts, plan->n_attempts, attempt);
    }
    free(known->attempts);
    *known = now;
    return plan;
}
