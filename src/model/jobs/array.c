#include "model/jobs/array.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "model/jobs/element_split.h"
#include "model/jobs/history.h"
#include "model/jobs/job.h"
#include "model/state/blob.h"
#include "model/state/element_numbers.h"

struct outcome array_parse(JobRecord *job, const char *text)
{
    char *indices = copy_string(text);
    char *throttle = indices;
    struct error error;

    strsep(&throttle, "%");
    wire_free(job->array);
    job->array = ranges_parse(indices, &error);

    bool valid = job->array && (!throttle || parse_integer(trim(throttle), 1, MAX_INDEX,
                                                           &job->array->max_running, &error));

    for (size_t i = 0; valid && i < job->array->n_indices; i++)
        APPEND(job->array->pending, job->array->n_pending, wire_copy(job->array->indices[i]));
    free(indices);
    return valid ? done() : refuse(STATUS__BAD_VALUE, "%s", error.text);
}

static JobRecord *element_of(const JobRecord *array, int64_t index)
{
    JobRecord bare = *array;
    Attempt attempt = *array->attempt;

    bare.id = element_id(array->id, index);
    bare.element_number = element_number_of(array, index);
    bare.array = NULL;
    bare.n_milestones = 0;
    bare.attempt = &attempt;
    attempt.ending = NULL;
    attempt.started_ms = 0;
    return wire_copy(&bare);
}

JobRecord *array_take_element(struct state *state, JobRecord *array, int64_t index)
{
    JobRecord *element = element_of(array, index);

    blob_share(state->records, element->spec->script);
    blob_share(state->records, element->spec->command);
    blob_share(state->records, element->spec->environment);
    take_pending(array->array, index, index);
    array->array->live++;
    return element;
}

/* Leaves saving the array to the caller. */
static void note_start(struct state *state, JobRecord *array)
{
    if (!array->attempt->started_ms) {
        array->attempt->started_ms = state->server->now_ms;
        tell_of_start(state, array);
    }
}

struct job *array_make_element(struct state *state, struct job *array)
{
    JobRecord *record = record_of(array);
    JobRecord *element = array_take_element(state, record, record->array->pending[0]->first);

    note_start(state, record);
    job_wait(state, array);
    return job_add(state, element);
}

struct job *next_element(const struct state *state, uint64_t array, uint64_t after)
{
    struct job *job = tree_after(&state->jobs, &(uint64_t){MAX(after, element_id(array, 0) - 1)});

    return job && job_number(job->id) == array ? job : NULL;
}

/* Posts an event for each pending range, and none that spans an element which has started: such an
 * element has its own event. */
static void cancel_span(struct state *state, struct job *array, int64_t first, int64_t last)
{
    Array *record = record_of(array)->array;

    for (size_t i = ranges_reaching(RANGES(record, pending), first);
         i < record->n_pending && record->pending[i]->first <= last; i++)
        post_job_event(
            state, (struct job_event){element_id(array->id, MAX(first, record->pending[i]->first)),
                                      element_id(array->id, MIN(last, record->pending[i]->last)),
                                      CANCELLED});
    record->deleted += take_pending(record, first, last);
}

void array_cancel(struct state *state, struct job *array, struct ranges ranges)
{
    for (size_t i = 0; i < ranges.count; i++) {
        const Range *range = ranges.all[i];
        int64_t span = range->step == 1 ? range->last - range->first : 0;

        for (int64_t first = range->first; first <= range->last; first += span + range->step)
            cancel_span(state, array, first, first + span);
    }
    job_wait(state, array);
}

void array_cancel_all(struct state *state, struct job *array)
{
    cancel_span(state, array, 0, MAX_INDEX);
    job_wait(state, array);
}

static void finish(struct state *state, struct job *job)
{
    JobRecord *record = record_of(job);

    record->attempt->ending = WIRE_NEW(ending);
    record->attempt->ending->exit_status = record->array->deleted  ? 2
                                           : record->array->failed ? 1
                                                                   : 0;
    record->attempt->ending->walltime_ms =
        record->attempt->started_ms ? state->server->now_ms - record->attempt->started_ms : 0;
    job_move(state, job, JOB_STATE__FINISHED);
}

static bool is_elements_end(const struct job_event *job_event)
{
    return job_event && is_element(job_event->first) && job_event->fate != STARTED &&
           job_event->fate != READY;
}

static void note_end(struct state *state, struct job *job, const struct job_event *job_event,
                     bool is_last)
{
    Array *array = record_of(job)->array;

    array->live -= job_event->fate != CANCELLED;
    array->apart -= job_event->was_apart;
    array->failed += job_event->fate == FAILED;
    array->deleted += job_event->fate == DELETED;
    if (array->live == 0 && array->n_pending == 0) {
        finish(state, job);
    } else if (is_last) {
        job_wait(state, job);
        array_tend(state, job, 0);
    }
}

void array_note_event(struct state *state, const struct job_event *job_event,
                      const struct job_event *next)
{
    bool concerns_array = is_element(job_event->first) || job_event->fate == READY;
    struct job *job = concerns_array ? state_job(state, job_number(job_event->first)) : NULL;

    if (!job)
        return;
    if (job_event->fate == READY) {
        array_tend(state, job, is_element(job_event->first) ? job_event->first : 0);
    } else if (job_event->fate != STARTED) {
        note_end(state, job, job_event,
                 !is_elements_end(next) || job_number(next->first) != job->id);
    } else if (!record_of(job)->attempt->started_ms) {
        note_start(state, record_of(job));
        job_save(state, job);
    }
}

JobRecord *element_stand_in(const struct state *state, uint64_t id)
{
    if (!is_element(id))
        return NULL;

    const struct job *live = state_job(state, job_number(id));
    JobRecord *finished = live ? NULL : history_load(state, job_number(id));
    const JobRecord *array = live ? record_of(live) : finished;
    JobRecord *element = NULL;

    if (array && array->array && ranges_have(RANGES(array->array, indices), element_index(id))) {
        element = element_of(array, element_index(id));
        if (!live || !ranges_have(RANGES(array->array, pending), element_index(id)))
            element->state = JOB_STATE__FINISHED;
    }
    wire_free(finished);
    return element;
}
