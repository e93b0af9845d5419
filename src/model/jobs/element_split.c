#include "model/jobs/element_split.h"

#include "model/jobs/array.h"
#include "model/jobs/deferred_work.h"
#include "model/jobs/depend_list.h"
#include "model/jobs/dependency.h"
#include "model/jobs/job.h"
#include "model/policy/access.h"
#include "model/state/format.h"
#include "model/state/index_range.h"
#include "model/state/job_id.h"
#include "model/state/job_state.h"

/* Returns NULL if the element's dependency has ended it at once. */
static struct job *split(struct state *state, struct job *array, int64_t index)
{
    JobRecord *element = array_take_element(state, record_of(array), index);
    uint64_t id = element->id;

    record_of(array)->array->apart++;
    job_wait(state, array);
    element->is_apart = true;
    element->state = JOB_STATE__WAITING;
    depend_find_counterparts(state, element);
    state->slice.jobs_left -= weigh_for_slice(element);
    job_wait(state, job_add(state, element));
    depend_catch_up(state, id);
    return state_job(state, id);
}

struct outcome job_find_to_change(struct state *state, const Caller *caller, const char *name,
                                  struct job **job)
{
    struct outcome outcome = job_find(state, name, job);
    uint64_t id = outcome.job_id;

    if (outcome.status != STATUS__BAD_STATE || !format_has(state, 2))
        return refused(&outcome) ? outcome : require_owner(state, caller, record_of(*job));

    struct job *array = state_job(state, job_number(id));
    const Array *elements = record_of(array)->array;

    outcome = require_owner(state, caller, record_of(array));
    if (refused(&outcome))
        return outcome;
    if (elements->apart >= MAX_APART || elements->n_pending >= MAX_RANGES)
        return refuse(STATUS__TOO_LARGE,
                      "at most %d of an array's waiting elements can differ from the rest; change "
                      "the whole array",
                      MAX_APART);
    *job = split(state, array, element_index(id));
    return *job ? done() : job_find(state, name, job);
}

static void offer_turn(struct state *state, struct job *array, struct job *element)
{
    Array *elements = record_of(array)->array;

    if (!element || !record_of(element)->is_apart || array_free_turns(elements) <= 0 ||
        !job_is_eligible(state, record_of(element)))
        return;
    record_of(element)->is_apart = false;
    elements->apart--;
    job_wait(state, element);
    job_wait(state, array);
}

static void split_for_aftercorr(struct state *state, struct job *array)
{
    Array *elements = record_of(array)->array;

    while (depend_has(record_of(array), DEPENDENCY__CONDITION__AFTERCORR) &&
           elements->n_pending > 0 && elements->apart < AFTERCORR_WINDOW &&
           !elements->is_owed_splits) {
        if (state->slice.jobs_left > 0) {
            split(state, array, elements->pending[0]->first);
        } else {
            elements->is_owed_splits = true;
            job_save(state, array);
            defer_splits(state, array->id);
        }
    }
}

void array_tend(struct state *state, struct job *array, uint64_t element)
{
    const Array *elements = record_of(array)->array;

    if (element)
        offer_turn(state, array, state_job(state, element));

    /* With no max_running, each has had its turn as soon as it was ready. */
    for (struct job *next = NULL; !element && elements->max_running && elements->apart > 0 &&
                                  array_free_turns(elements) > 0 &&
                                  (next = next_element(state, array->id, next ? next->id : 0));)
        offer_turn(state, array, next);
    split_for_aftercorr(state, array);
}

struct job *next_unstarted_in_slice(struct state *state, uint64_t array)
{
    struct job *element = NULL;

    while (format_has(state, 2) && (element = next_element_in_slice(state, array)) &&
           record_of(element)->attempt->number > 0)
        continue;
    return element;
}
