#include "model/job.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "model/history.h"
#include "model/line.h"
#include "model/occupy.h"
#include "model/request.h"
#include "model/tally.h"
#include "model/yield.h"

JobState job_waiting_state(const JobRecord *job)
{
    return job->holds ? JOB_STATE__HELD : JOB_STATE__QUEUED;
}

bool job_holds_cpus(const JobRecord *job)
{
    return job->state == JOB_STATE__RUNNING || job->state == JOB_STATE__EXITING;
}

bool job_holds_resources(const JobRecord *job)
{
    return job_holds_cpus(job) || job->state == JOB_STATE__SUSPENDED;
}

int64_t job_elapsed_ms(const JobRecord *job, int64_t now_ms)
{
    int64_t until_ms = job->state == JOB_STATE__SUSPENDED ? job->moved_ms : now_ms;

    return job->n_awaited ? 0 : until_ms - job->started_ms - job->suspended_ms;
}

int64_t job_deadline_ms(const JobRecord *job, int64_t start_ms)
{
    return job->walltime_s ? start_ms + 1000 * job->walltime_s : NEVER;
}

int jobs_by_end(const void *left, const void *right)
{
    const struct job *a = left;
    const struct job *b = right;

    return a->end_ms != b->end_ms ? COMPARE(a->end_ms, b->end_ms) : COMPARE(a->id, b->id);
}

static void count(struct state *state, const struct job *job, int64_t times)
{
    state->job_counts[job->record->state] += times;
    job->queue->jobs[job->record->state] += times;
    tally_job(job, times);
    request_count_uses(state, job->record, times);
}

static void enter_state(struct state *state, struct job *job)
{
    if (job->record->state == JOB_STATE__QUEUED)
        line_enter(state, job);
    else if (job_holds_resources(job->record))
        occupy(state, job);
    count(state, job, 1);
}

static void leave_state(struct state *state, struct job *job)
{
    count(state, job, -1);
    if (job->record->state == JOB_STATE__QUEUED)
        line_leave(state, job);
    else if (job_holds_resources(job->record))
        vacate(state, job);
}

struct job *job_add(struct state *state, JobRecord *record)
{
    struct job *job = NEW(struct job);

    *job = (struct job){record->id, record, .queue = state_queue(state, record->queue)};
    assert(job->queue);
    find_tallies(state, job);
    tree_insert(&state->jobs, job);
    enter_state(state, job);
    return job;
}

void job_free(struct job *job)
{
    wire_free(job->record);
    free(job->fit.pieces);
    free(job->allocations);
    free(job);
}

void job_save(struct state *state, struct job *job)
{
    job->record->changed_ms = state->server->now_ms;
    records_save(state->records, key_by_number(SHELF_JOBS, job->id), job->record);
}

static void forget_attempt(JobRecord *record)
{
    while (record->n_shares > 0)
        wire_free(record->shares[--record->n_shares]);
    free(record->shares);
    wire_free(record->choice);
    record->shares = NULL;
    record->choice = NULL;
    record->n_awaited = 0;
    record->started_ms = record->suspended_ms = 0;
    record->yielded_to = 0;
}

void job_move(struct state *state, struct job *job, JobState to)
{
    JobRecord *record = job->record;
    uint64_t id = job->id;
    uint64_t yielded_to = record->yielded_to;

    leave_state(state, job);
    if (record->state == JOB_STATE__SUSPENDED)
        record->suspended_ms += state->server->now_ms - record->moved_ms;
    record->state = to;
    record->moved_ms = state->server->now_ms;

    bool has_let_go = !job_holds_resources(record);

    if (to == JOB_STATE__FINISHED) {
        records_erase(state->records, key_by_number(SHELF_JOBS, id));
        history_add(state, record);
        tree_remove(&state->jobs, job);
        job_free(job);
    } else {
        if (has_let_go)
            forget_attempt(record);
        enter_state(state, job);
        job_save(state, job);
    }
    if (has_let_go && yielded_to)
        victim_is_gone(state, id, yielded_to);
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
