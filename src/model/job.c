#include "model/job.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "model/history.h"
#include "model/line.h"

JobState job_waiting_state(const JobRecord *job)
{
    return job->holds ? JOB_STATE__HELD : JOB_STATE__QUEUED;
}

bool job_holds_resources(const JobRecord *job)
{
    return job->state == JOB_STATE__RUNNING || job->state == JOB_STATE__EXITING;
}

int64_t job_deadline_ms(const JobRecord *job, int64_t start_ms)
{
    return job->walltime_s ? start_ms + 1000 * job->walltime_s : NEVER;
}

int jobs_by_deadline(const void *left, const void *right)
{
    const JobRecord *a = ((const struct job *)left)->record;
    const JobRecord *b = ((const struct job *)right)->record;
    int order = COMPARE(job_deadline_ms(a, a->started_ms), job_deadline_ms(b, b->started_ms));

    return order ? order : COMPARE(a->id, b->id);
}

static void announce_work(const struct state *state, const struct job *job)
{
    if (state->on_node_work)
        state->on_node_work(state->observer, job->allocations[0].node);
}

static void take_resources(struct state *state, struct job *job)
{
    const JobRecord *record = job->record;

    job->allocations = NEW_ARRAY(struct allocation, record->n_shares);
    for (size_t i = 0; i < record->n_shares; i++) {
        const Share *share = record->shares[i];
        struct resources part = chunk_needs(record->chunks[share->chunk]);
        struct node *node = state_node(state, share->node);
        struct allocation *allocation = tree_find(&node->allocations, &job->id);

        if (!allocation) {
            allocation = &job->allocations[job->allocation_count++];
            *allocation = (struct allocation){.job_id = job->id, .job = job, .node = node};
            tree_insert(&node->allocations, allocation);
        }
        resources_add(&allocation->held, part, share->count);
        resources_add(&node->used, part, share->count);
    }
    tree_insert(&state->running, job);
    announce_work(state, job);
}

static void release_resources(struct state *state, struct job *job)
{
    announce_work(state, job);
    tree_remove(&state->running, job);
    for (size_t i = 0; i < job->allocation_count; i++) {
        struct allocation *allocation = &job->allocations[i];

        resources_add(&allocation->node->used, allocation->held, -1);
        tree_remove(&allocation->node->allocations, allocation);
    }
    free(job->allocations);
    job->allocations = NULL;
    job->allocation_count = 0;
}

static void enter_state(struct state *state, struct job *job)
{
    state->job_counts[job->record->state]++;
    job->queue->jobs[job->record->state]++;
    if (job->record->state == JOB_STATE__QUEUED)
        line_enter(state, job);
    else if (job_holds_resources(job->record))
        take_resources(state, job);
}

static void leave_state(struct state *state, struct job *job)
{
    state->job_counts[job->record->state]--;
    job->queue->jobs[job->record->state]--;
    if (job->record->state == JOB_STATE__QUEUED)
        line_leave(state, job);
    else if (job_holds_resources(job->record))
        release_resources(state, job);
}

struct job *job_add(struct state *state, JobRecord *record)
{
    struct job *job = NEW(struct job);

    *job = (struct job){record->id, record, .queue = state_queue(state, record->queue)};
    assert(job->queue);
    tree_insert(&state->jobs, job);
    enter_state(state, job);
    return job;
}

void job_free(struct job *job)
{
    wire_free(job->record);
    free(job->allocations);
    free(job);
}

void job_save(struct state *state, struct job *job)
{
    job->record->changed_ms = state->server->now_ms;
    records_save(state->records, key_by_number(SHELF_JOBS, job->id), job->record);
}

static void forget_shares(JobRecord *record)
{
    while (record->n_shares > 0)
        wire_free(record->shares[--record->n_shares]);
    free(record->shares);
    record->shares = NULL;
    record->started_ms = 0;
    record->backfilled_past = 0;
}

void job_move(struct state *state, struct job *job, JobState to)
{
    leave_state(state, job);
    job->record->state = to;
    if (to == JOB_STATE__FINISHED) {
        records_erase(state->records, key_by_number(SHELF_JOBS, job->id));
        history_add(state, job->record);
        tree_remove(&state->jobs, job);
        job_free(job);
        return;
    }
    if (!job_holds_resources(job->record))
        forget_shares(job->record);
    enter_state(state, job);
    job_save(state, job);
}

struct job_name job_name(const struct state *state, uint64_t id)
{
    struct job_name name;

    snprintf(name.text, sizeof name.text, "%" PRIu64 ".%s", id, state->server->name);
    return name;
}

uint64_t job_id_from_name(const struct state *state, const char *name)
{
    const char *cluster = state->server->name;
    size_t digits = strspn(name, "0123456789");
    const char *rest = name + digits;

    for (const char *mark = ".@"; *mark; mark++)
        if (*rest == *mark && starts_with(rest + 1, cluster))
            rest += 1 + strlen(cluster);
    return digits > 0 && digits < 19 && !*rest ? strtoull(name, NULL, 10) : 0;
}

struct outcome job_find(const struct state *state, const char *name, struct job **job)
{
    uint64_t id = job_id_from_name(state, name);

    *job = state_job(state, id);
    if (*job)
        return done();

    struct outcome outcome =
        history_has(state, id)
            ? refuse(STATUS__JOB_FINISHED, "job %s has finished", job_name(state, id).text)
            : refuse(STATUS__UNKNOWN_JOB, "there is no job %.100s", name);

    outcome.job_id = id;
    return outcome;
}

char *job_expand_path(const struct state *state, const JobRecord *job, const char *pattern)
{
    struct text path = {0};

    for (const char *c = pattern; *c; c++) {
        if (*c != '%' || !c[1] || !strchr("jJ%", c[1]) || *++c == '%')
            text_add(&path, c, 1);
        else if (*c == 'j')
            text_printf(&path, "%" PRIu64, job->id);
        else
            text_printf(&path, "%s", job_name(state, job->id).text);
    }
    return text_take(&path);
}
