#include "model/jobs/deferred_work.h"

#include "model/jobs/array.h"
#include "model/jobs/dependency.h"
#include "model/jobs/job.h"
#include "model/state/format.h"

enum {
    BYTES_PER_JOB = 1024
};

int weigh_for_slice(const JobRecord *job)
{
    return 1 + (int)(job_record__get_packed_size(job) / BYTES_PER_JOB);
}

void slice_begin(struct state *state)
{
    state->slice = (struct slice){SLICE_JOBS};
}

struct job *next_element_in_slice(struct state *state, uint64_t array)
{
    struct slice *slice = &state->slice;
    struct job *element = next_element(state, array, slice->element);

    slice->is_cut_short = element && slice->jobs_left <= 0;
    if (!element || slice->is_cut_short)
        return NULL;
    slice->jobs_left -= format_of(state)->weigh_for_slice(record_of(element));
    slice->element = element->id;
    return element;
}

bool has_deferred_work(const struct state *state)
{
    return state->server->deferred_done < state->server->deferred_made;
}

static void save(struct state *state, uint64_t number, const DeferredWork *work)
{
    records_save(state->records, key_by_number(SHELF_DEFERRED_WORK, number), work);
}

void defer_other_elements(struct state *state, const UserCommand *command)
{
    DeferredWork work = DEFERRED_WORK__INIT;

    work.command = (UserCommand *)command;
    work.job_id = state->slice.element;
    if (state->slice.is_cut_short)
        save(state, ++state->server->deferred_made, &work);
}

void defer_splits(struct state *state, uint64_t array)
{
    DeferredWork work = DEFERRED_WORK__INIT;

    work.job_id = array;
    save(state, ++state->server->deferred_made, &work);
}

static void resume_splits(struct state *state, struct job *array)
{
    if (array) {
        record_of(array)->array->is_owed_splits = false;
        job_save(state, array);
        post_job_event(state, (struct job_event){array->id, array->id, READY});
    }
}

void tell_dependents(struct state *state, struct job_event job_event)
{
    DeferredWork work = DEFERRED_WORK__INIT;

    if (job_event.fate == READY || !depend_is_awaited(state, &job_event) ||
        (!has_deferred_work(state) && dependencies_settle(state, &job_event)))
        return;
    work.first = job_event.first;
    work.last = job_event.last;
    work.fate = job_event.fate;
    work.job_id = job_event.last_dependent;
    save(state, ++state->server->deferred_made, &work);
}

/* Returns whether it is done. If not, it says where to go on. */
static bool work_on(struct state *state, DeferredWork *work, perform_fn *perform)
{
    if (work->command) {
        state->slice = (struct slice){state->slice.jobs_left, work->job_id};
        perform(state, work->command);
        work->job_id = state->slice.element;
        return !state->slice.is_cut_short;
    }
    if (!work->first) {
        resume_splits(state, state_job(state, work->job_id));
        return true;
    }

    struct job_event job_event = {work->first, work->last, (enum fate)work->fate, work->job_id};
    bool is_done = dependencies_settle(state, &job_event);

    work->first = job_event.first;
    work->job_id = job_event.last_dependent;
    return is_done;
}

void do_deferred_work(struct state *state, perform_fn *perform)
{
    for (int count = 0;
         count < SLICE_JOBS && state->slice.jobs_left > 0 && has_deferred_work(state); count++) {
        uint64_t number = state->server->deferred_done + 1;
        struct key key = key_by_number(SHELF_DEFERRED_WORK, number);
        DeferredWork *work = records_load(state->records, key, &deferred_work__descriptor);

        if (work_on(state, work, perform)) {
            records_erase(state->records, key);
            state->server->deferred_done++;
        } else {
            save(state, number, work);
        }
        wire_free(work);
    }
}
