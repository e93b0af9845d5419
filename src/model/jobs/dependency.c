#include "model/jobs/dependency.h"

#include "base/alloc.h"
#include "model/jobs/array.h"
#include "model/jobs/history.h"
#include "model/jobs/job.h"
#include "model/state/format.h"

enum {
    MAX_DEPENDENCIES = 4096
};

/* One job's wait for another, in state.waits. */
struct dependency_link {
    uint64_t target, job_id;
    struct tree_link link;
};

static const char *const condition_names[] = {"after", "afterok", "afternotok", "afterany"};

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

/* Torque's names for those on arrays end with "array", or have "start" for "after". */
static int find_condition(const char *name)
{
    for (size_t i = 0; i < COUNT(condition_names); i++) {
        size_t length = strlen(condition_names[i]);

        if (strncasecmp(name, condition_names[i], length) == 0 &&
            (!name[length] || same_ignoring_case(name + length, i ? "array" : "startarray")))
            return (int)i;
    }
    return -1;
}

static bool exists(const struct state *state, uint64_t id)
{
    JobRecord *element = element_stand_in(state, id);
    bool is_pending = element && element->state != JOB_STATE__FINISHED;

    wire_free(element);
    return is_pending || state_job(state, id) || history_has(state, id);
}

static struct outcome parse_clause(const struct state *state, JobRecord *job, char *text)
{
    const char *kind = trim(strsep(&text, ":"));
    int condition = find_condition(kind);
    size_t before = job->n_unmet;

    if (condition < 0)
        return refuse(STATUS__BAD_VALUE,
                      "depend: \"%.64s\" is not after, afterok, afternotok or afterany", kind);
    while (text) {
        const char *name = trim(strsep(&text, ":"));
        uint64_t id = job_id_from_name(state, name, NULL);

        if (!*name)
            continue;
        if (!exists(state, id))
            return refuse(STATUS__UNKNOWN_JOB, "there is no job %.100s to depend on", name);
        if (job_number(id) == job->id || job->n_unmet == MAX_DEPENDENCIES)
            return refuse(STATUS__BAD_VALUE,
                          "a job depends on at most %d others, and not on itself",
                          MAX_DEPENDENCIES);
        APPEND(job->unmet, job->n_unmet, WIRE_NEW(dependency));
        job->unmet[job->n_unmet - 1]->condition = (Dependency__Condition)condition;
        job->unmet[job->n_unmet - 1]->job_id = id;
    }
    return job->n_unmet > before
               ? done()
               : refuse(STATUS__BAD_VALUE, "depend: %s names no job; write %s:JOB", kind, kind);
}

struct outcome depend_parse(const struct state *state, JobRecord *job, const char *text)
{
    struct outcome outcome = done();
    char *copy = copy_string(text);

    while (job->n_unmet > 0)
        wire_free(job->unmet[--job->n_unmet]);
    for (char *rest = copy; rest && *rest && !refused(&outcome);)
        outcome = parse_clause(state, job, strsep(&rest, ","));
    wire_set(&job->spec->depend, text);
    free(copy);
    return outcome;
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
        index_wait(state, record->unmet[i]->job_id, job->id, times);
    if (times > 0)
        job->end_ms =
            record->state == JOB_STATE__WAITING && record->spec->not_before_ms > record->moved_ms
                ? record->spec->not_before_ms
                : 0;
    if (job->end_ms)
        (times > 0 ? tree_insert : tree_remove)(&state->timed, job);
}

void tell_dependency(struct text *to, const struct state *state, const Dependency *dependency)
{
    text_printf(to, "%s:%s", condition_names[dependency->condition],
                job_name(state, dependency->job_id).text);
}

static void give_up(struct state *state, struct job *job, const Dependency *dependency,
                    enum fate fate)
{
    Phrase__Code why = fate == SUCCEEDED ? PHRASE__CODE__DEPENDENCY_SUCCEEDED
                       : fate == FAILED  ? PHRASE__CODE__DEPENDENCY_FAILED
                                         : PHRASE__CODE__DEPENDENCY_UNFINISHED;
    struct text which = {0};

    tell_dependency(&which, state, dependency);
    SET_PHRASE(state, record_of(job), note, PHRASE_OF(why, WORD(which.data)));
    text_free(&which);
    job_move(state, job, JOB_STATE__FINISHED);
}

/* Those of a job's unmet dependencies that may name a target. */
struct id_span {
    size_t first, end;
};

/* `fate` is what has become of `target`, and `started` whether it has ever run. Returns true
 * if the job has other dependencies left, and then the caller saves it. */
static bool settle(struct state *state, struct job *job, struct id_span span, uint64_t target,
                   enum fate fate, bool started)
{
    JobRecord *record = record_of(job);
    bool waits_on = false;

    for (size_t i = span.end; i-- > span.first;) {
        Dependency *dependency = record->unmet[i];
        const bool holds[] = {started, fate == SUCCEEDED, fate > SUCCEEDED, fate != STARTED};

        if (dependency->job_id != target)
            continue;
        if (holds[dependency->condition]) {
            wire_free(dependency);
            REMOVE(record->unmet, record->n_unmet, i);
        } else if (fate == STARTED) {
            waits_on = true;
        } else {
            give_up(state, job, dependency, fate);
            return false;
        }
    }
    if (!waits_on)
        index_wait(state, target, job->id, -1);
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
        if (settle(state, job, (struct id_span){0, record_of(job)->n_unmet}, job_event->first,
                   job_event->fate, job_event->fate == STARTED))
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

void depend_catch_up(struct state *state, uint64_t id)
{
    struct job *job = state_job(state, id);
    size_t count = record_of(job)->n_unmet;
    uint64_t *targets = NEW_ARRAY(uint64_t, count);
    bool waits_on = count > 0;

    for (size_t i = 0; i < count; i++)
        targets[i] = record_of(job)->unmet[i]->job_id;

    bool repeats = has_repeats(targets, count);

    for (size_t i = 0; i < count && waits_on; i++) {
        size_t left = record_of(job)->n_unmet;
        size_t place =
            i - (count - left); /* if no target repeats, all that have gone were earlier */
        struct id_span span =
            repeats ? (struct id_span){0, left} : (struct id_span){place, place + 1};
        const struct job *live = state_job(state, targets[i]);
        JobRecord *finished = live ? NULL : history_load(state, targets[i]);

        if (finished)
            waits_on = settle(state, job, span, targets[i], fate_of(finished),
                              finished->attempt->number || finished->attempt->started_ms);
        else if (live && (record_of(live)->attempt->number || record_of(live)->attempt->started_ms))
            waits_on = settle(state, job, span, targets[i], STARTED, true);
        wire_free(finished);
    }
    if (waits_on)
        job_save(state, job);
    free(targets);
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
