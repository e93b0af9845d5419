#include "model/jobs/dependency.h"

#include "base/alloc.h"
#include "model/jobs/array.h"
#include "model/jobs/depend_list.h"
#include "model/jobs/history.h"
#include "model/jobs/job.h"
#include "model/jobs/namesakes.h"
#include "model/state/format.h"

#include <sys/param.h>

/* One job's wait for another, in state.waits. */
struct dependency_link {
    uint64_t target, job_id;
    struct tree_link link;
};

static int by_target(const void *left, const void *right)
{
    const struct dependency_link *a = left;
    const struct dependency_link *b = right;

    return a->target != b->target ? COMPARE(a->target, b->target) : COMPARE(a->job_id, b->job_id);
}

struct tree waits_new(void)
{
    return TREE(struct dependency_link, link, by_target);
}

static void index_wait(struct state *state, uint64_t target, uint64_t id, int64_t times)
{
    struct dependency_link *wait = tree_find(&state->waits, &(struct dependency_link){target, id});

    if (times > 0 && !wait) {
        wait = NEW(struct dependency_link);
        *wait = (struct dependency_link){target, id};
        tree_insert(&state->waits, wait);
    } else if (times < 0 && wait) {
        tree_remove(&state->waits, wait);
        free(wait);
    }
}

void depend_index(struct state *state, struct job *job, int64_t times)
{
    const JobRecord *record = record_of(job);

    for (size_t i = 0; i < record->n_unmet; i++)
        if (!record->unmet[i]->is_hopeless)
            index_wait(state, record->unmet[i]->job_id, job->id, times);
    if (times > 0)
        job->end_ms =
            record->state == JOB_STATE__WAITING && record->spec->not_before_ms > record->moved_ms
                ? record->spec->not_before_ms
                : 0;
    if (job->end_ms)
        (times > 0 ? tree_insert : tree_remove)(&state->timed, job);
}

/* What has become of a job that others depend on. */
struct target {
    uint64_t id;
    enum fate fate;
    int64_t started_ms; /* 0 if it has never run */
};

enum prospect {
    HOLDS,
    MAY_HOLD,
    CANNOT_HOLD,
};

static enum prospect prospect_of(const JobRecord *job, const Dependency *dependency,
                                 struct target target)
{
    bool holds = false;

    switch (dependency->condition) {
    case DEPENDENCY__CONDITION__AFTER: /* for Slurm, a job that is cancelled has had its start */
        holds = target.started_ms || job->spec->dialect == DIALECT__SLURM;
        break;
    case DEPENDENCY__CONDITION__AFTERCORR: /* an array's elements settle that one by one */
        if (job->array && target.fate != SUCCEEDED)
            return MAY_HOLD;
        /* fall through */
    case DEPENDENCY__CONDITION__AFTEROK:
        holds = target.fate == SUCCEEDED;
        break;
    case DEPENDENCY__CONDITION__AFTERNOTOK:
        holds = target.fate > SUCCEEDED;
        break;
    case DEPENDENCY__CONDITION__ON:
        return MAY_HOLD;
    default:
        holds = target.fate != STARTED;
    }
    return holds ? HOLDS : target.fate == STARTED ? MAY_HOLD : CANNOT_HOLD;
}

/* Returns whether the job is left to wait for ever. */
static bool give_up(struct state *state, struct job *job, Dependency *dependency, enum fate fate)
{
    Phrase__Code why = fate == SUCCEEDED ? PHRASE__CODE__DEPENDENCY_SUCCEEDED
                       : fate == FAILED  ? PHRASE__CODE__DEPENDENCY_FAILED
                                         : PHRASE__CODE__DEPENDENCY_UNFINISHED;
    JobRecord *record = record_of(job);
    struct text which = {0};

    tell_dependency(&which, state, dependency);
    SET_PHRASE(state, record, note, PHRASE_OF(why, WORD(which.data)));
    text_free(&which);
    if (record->spec->outlives_dependency) {
        dependency->is_hopeless = true;
        return true;
    }
    if (record->array && record->array->live > 0)
        array_cancel_all(state, job);
    else
        job_move(state, job, JOB_STATE__FINISHED);
    return false;
}

/* A singleton waits for its namesakes one by one, from the latest back. */
static bool wait_for_next_namesake(struct state *state, const JobRecord *job,
                                   Dependency *dependency)
{
    uint64_t earlier =
        dependency->condition == DEPENDENCY__CONDITION__SINGLETON ? namesake_before(state, job) : 0;

    if (earlier) {
        dependency->job_id = earlier;
        index_wait(state, earlier, job->id, 1);
    }
    return earlier;
}

static void note_delay(const struct state *state, JobRecord *job, const Dependency *dependency,
                       struct target target)
{
    int64_t since_ms = target.started_ms ? target.started_ms : state->server->now_ms;

    if (dependency->amount)
        job->spec->not_before_ms =
            MAX(job->spec->not_before_ms, since_ms + 1000 * dependency->amount);
}

static void forget_all(struct state *state, JobRecord *job)
{
    for (; job->n_unmet > 0; wire_free(job->unmet[--job->n_unmet]))
        index_wait(state, job->unmet[job->n_unmet - 1]->job_id, job->id, -1);
}

/* Those of a job's unmet dependencies that may name a target. */
struct id_span {
    size_t first, end;
};

/* Returns true if the job has other dependencies left, and then the caller saves it. */
static bool settle(struct state *state, struct job *job, struct id_span span, struct target target)
{
    JobRecord *record = record_of(job);
    bool needs_any = depend_needs_any(record);
    bool waits_on = false;

    for (size_t i = span.end; i-- > span.first && record->n_unmet > 0;) {
        Dependency *dependency = record->unmet[i];

        if (dependency->job_id != target.id)
            continue;

        enum prospect prospect = prospect_of(record, dependency, target);

        if (prospect == MAY_HOLD) {
            waits_on = true;
        } else if (prospect == CANNOT_HOLD && (!needs_any || record->n_unmet == 1)) {
            if (!give_up(state, job, dependency, target.fate))
                return false;
        } else if (!wait_for_next_namesake(state, record, dependency)) {
            note_delay(state, record, dependency, target);
            wire_free(dependency);
            REMOVE(record->unmet, record->n_unmet, i);
            if (needs_any && prospect == HOLDS)
                forget_all(state, record);
        }
    }
    if (!waits_on)
        index_wait(state, target.id, job->id, -1);
    if (record->n_unmet > 0)
        return true;
    job_wait(state, job);
    return false;
}

static const struct dependency_link *next_to_hear(const struct state *state,
                                                  const struct job_event *job_event)
{
    const struct dependency_link *wait = tree_after(
        &state->waits, &(struct dependency_link){job_event->first, job_event->last_dependent});

    return wait && wait->target <= job_event->last ? wait : NULL;
}

bool depend_is_awaited(const struct state *state, const struct job_event *job_event)
{
    return next_to_hear(state, job_event);
}

bool dependencies_settle(struct state *state, struct job_event *job_event)
{
    for (const struct dependency_link *wait; (wait = next_to_hear(state, job_event));) {
        if (state->slice.jobs_left <= 0)
            return false;

        struct job *job = state_job(state, wait->job_id);

        job_event->first = wait->target;
        job_event->last_dependent = job->id;
        state->slice.jobs_left -= format_of(state)->weigh_for_slice(record_of(job));
        if (settle(state, job, (struct id_span){0, record_of(job)->n_unmet},
                   (struct target){job_event->first, job_event->fate,
                                   job_event->fate == STARTED ? state->server->now_ms : 0}))
            job_save(state, job);
    }
    return true;
}

static bool has_repeats(const uint64_t *ids, size_t count)
{
    uint64_t *sorted = memcpy(NEW_ARRAY(uint64_t, count), ids, count * sizeof *ids);
    bool found = false;

    qsort(sorted, count, sizeof *sorted, by_number);
    for (size_t i = 1; i < count; i++)
        found |= sorted[i] == sorted[i - 1];
    free(sorted);
    return found;
}

/* A job that is waiting to run again has lost the time of its start. */
static int64_t start_of(const struct state *state, const JobRecord *job)
{
    return job->attempt->started_ms ? job->attempt->started_ms
           : job->attempt->number   ? state->server->now_ms
                                    : 0;
}

/* Returns false if nothing has become of it yet. The id 0, which a singleton begins with, is over.
 */
static bool find_fate(const struct state *state, struct target *target)
{
    const struct job *live = state_job(state, target->id);
    JobRecord *finished = live ? NULL : history_load(state, target->id);

    target->fate = live ? STARTED : finished ? fate_of(finished) : DELETED;
    if (!live && !finished)
        return target->id == 0;
    target->started_ms = start_of(state, live ? record_of(live) : finished);
    wire_free(finished);
    return !live || target->started_ms;
}

/* Gives the job that a BEFORE names its AFTER, in place of one that its ON counts. */
static void hand_over(struct state *state, uint64_t id, Dependency *before)
{
    struct job *other = state_job(state, before->job_id);
    JobRecord *record = record_of(other);
    size_t i = depend_find(record, DEPENDENCY__CONDITION__ON);

    before->condition -= DEPENDENCY__CONDITION__BEFORE;
    before->job_id = id;
    if (i < record->n_unmet && --record->unmet[i]->amount == 0) {
        index_wait(state, 0, other->id, -1);
        wire_free(record->unmet[i]);
        REMOVE(record->unmet, record->n_unmet, i);
    }
    APPEND(record->unmet, record->n_unmet, before);
    index_wait(state, id, other->id, 1);
    job_save(state, other);
}

static void hand_over_befores(struct state *state, struct job *job)
{
    JobRecord *record = record_of(job);
    size_t kept = 0, count = record->n_unmet;
    bool has_any = false;

    for (size_t i = 0; i < count; i++)
        has_any |= depend_is_before(record->unmet[i]);
    if (!has_any)
        return;
    depend_index(state, job, -1);
    for (size_t i = 0; i < count; i++) {
        if (depend_is_before(record->unmet[i]))
            hand_over(state, job->id, record->unmet[i]);
        else
            record->unmet[kept++] = record->unmet[i];
    }
    record->n_unmet = kept;
    depend_index(state, job, 1);
    job_wait(state, job);
}

void depend_catch_up(struct state *state, uint64_t id)
{
    struct job *job = state_job(state, id);

    hand_over_befores(state, job);

    size_t count = record_of(job)->n_unmet;
    uint64_t *targets = NEW_ARRAY(uint64_t, count);
    bool waits_on = count > 0;

    for (size_t i = 0; i < count; i++)
        targets[i] = record_of(job)->unmet[i]->job_id;

    bool repeats = has_repeats(targets, count);

    if (record_of(job)->array && depend_has(record_of(job), DEPENDENCY__CONDITION__AFTERCORR))
        post_job_event(state, (struct job_event){id, id, READY});
    for (size_t i = 0; i < count && waits_on; i++) {
        size_t left = record_of(job)->n_unmet;
        size_t place =
            i - (count - left); /* if no target repeats, all that have gone were earlier */
        struct id_span span =
            repeats ? (struct id_span){0, left} : (struct id_span){place, place + 1};
        struct target target = {targets[i]};

        if (find_fate(state, &target) || (!repeats && record_of(job)->unmet[place]->is_hopeless))
            waits_on = settle(state, job, span, target);
    }
    if (waits_on)
        job_save(state, job);
    free(targets);
}

/* One that has ended with no record was cancelled, or is past history. If no element of its array
 * has gone wrong, it has succeeded. */
static enum prospect prospect_of_counterpart(const struct state *state, uint64_t id,
                                             const JobRecord *stand_in)
{
    const struct job *array = state_job(state, job_number(id));

    if (state_job(state, id) || history_has(state, id) ||
        (stand_in && stand_in->state != JOB_STATE__FINISHED))
        return MAY_HOLD;
    return array && record_of(array)->array->failed + record_of(array)->array->deleted == 0
               ? HOLDS
               : CANNOT_HOLD;
}

void depend_find_counterparts(const struct state *state, JobRecord *element)
{
    for (size_t i = element->n_unmet; i-- > 0;) {
        Dependency *dependency = element->unmet[i];

        if (dependency->condition != DEPENDENCY__CONDITION__AFTERCORR)
            continue;

        uint64_t id = element_id(job_number(dependency->job_id), element_index(element->id));
        JobRecord *counterpart = element_stand_in(state, id);

        dependency->condition = DEPENDENCY__CONDITION__AFTEROK;
        dependency->job_id = counterpart ? id : dependency->job_id;

        enum prospect prospect = prospect_of_counterpart(state, dependency->job_id, counterpart);

        dependency->is_hopeless = prospect == CANNOT_HOLD;
        if (prospect == HOLDS) {
            wire_free(dependency);
            REMOVE(element->unmet, element->n_unmet, i);
        }
        wire_free(counterpart);
    }
}

int64_t start_time_due_ms(const struct state *state)
{
    const struct job *next = tree_first(&state->timed);

    return next ? next->end_ms : NEVER;
}

void wake_jobs(struct state *state, int max_jobs)
{
    while (max_jobs > 0 && start_time_due_ms(state) <= state->server->now_ms) {
        struct job *job = tree_first(&state->timed);

        max_jobs -= format_of(state)->weigh_for_slice(record_of(job));
        job_wait(state, job);
    }
}
