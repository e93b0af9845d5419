#include "model/jobs/deadline.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "model/jobs/array.h"
#include "model/jobs/deferred_work.h"
#include "model/jobs/job.h"
#include "model/state/job_state.h"
#include "model/state/phrase.h"

struct last_start {
    int64_t time_ms;
    uint64_t job_id;
    struct tree_link link;
};

static int soonest_first(const void *left, const void *right)
{
    const struct last_start *a = left;
    const struct last_start *b = right;

    return a->time_ms != b->time_ms ? COMPARE(a->time_ms, b->time_ms)
                                    : COMPARE(a->job_id, b->job_id);
}

struct tree deadlines_new(void)
{
    return TREE(struct last_start, link, soonest_first);
}

static int64_t last_start_ms(const JobRecord *job)
{
    int64_t least_s = job->spec->min_walltime_s;

    return job->spec->deadline_ms -
           1000 * (least_s && (least_s < job->walltime_s || !job->walltime_s) ? least_s
                                                                              : job->walltime_s);
}

struct outcome check_deadline(const struct state *state, const JobRecord *job)
{
    if (!job->spec->deadline_ms ||
        last_start_ms(job) >= MAX(state->server->now_ms, job->spec->not_before_ms))
        return done();

    struct outcome outcome = refuse(
        STATUS__BAD_VALUE, "the job could not be over by its deadline, %s; shorten its time limit",
        show_utc(job->spec->deadline_ms).text);

    snprintf(outcome.attribute, sizeof outcome.attribute, "deadline");
    return outcome;
}

void deadline_index(struct state *state, const JobRecord *job, int64_t times)
{
    struct last_start probe = {last_start_ms(job), job->id};

    if (!job->spec->deadline_ms)
        return;

    struct last_start *entry = tree_find(&state->deadlines, &probe);

    if (times > 0 && job_weight(job) > 0) {
        entry = NEW(struct last_start);
        *entry = probe;
        tree_insert(&state->deadlines, entry);
    } else if (entry) {
        tree_remove(&state->deadlines, entry);
        free(entry);
    }
}

void deadline_limit_walltime(struct state *state, JobRecord *job)
{
    int64_t left_s = MAX((job->spec->deadline_ms - state->server->now_ms) / 1000, 1);

    if (job->spec->deadline_ms && (!job->walltime_s || left_s < job->walltime_s)) {
        deadline_index(state, job, -1);
        job->walltime_s = left_s;
    }
}

void cut_walltime(struct state *state, JobRecord *job, struct span span)
{
    int64_t left_s = MAX((span.end_ms - span.start_ms) / 1000, 1);

    if (span.end_ms == NEVER || (job->walltime_s && job->walltime_s <= left_s))
        return;
    deadline_index(state, job, -1);
    job->attempt->uncut_walltime_s =
        job->attempt->is_cut_short ? job->attempt->uncut_walltime_s : job->walltime_s;
    job->attempt->is_cut_short = true;
    job->walltime_s = left_s;
}

int64_t deadline_due_ms(const struct state *state)
{
    const struct last_start *next = tree_first(&state->deadlines);

    return next ? next->time_ms : NEVER;
}

void deadlines_expire(struct state *state, int max_jobs)
{
    while (max_jobs > 0 && deadline_due_ms(state) <= state->server->now_ms) {
        struct job *job =
            state_job(state, ((struct last_start *)tree_first(&state->deadlines))->job_id);
        JobRecord *record = record_of(job);

        max_jobs -= weigh_for_slice(record);
        SET_PHRASE(state, record, note, PHRASE(DEADLINE_MISSED, MOMENT(record->spec->deadline_ms)));
        if (record->array)
            array_cancel_all(state, job);
        else
            job_move(state, job, JOB_STATE__FINISHED);
    }
}

bool has_missed_deadline(const JobRecord *job)
{
    return job->state == JOB_STATE__FINISHED && job->note_phrase &&
           job->note_phrase->code == PHRASE__CODE__DEADLINE_MISSED;
}
