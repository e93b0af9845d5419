/* delete.c - end a job or elements of an array at their owner's wish, or remove one from history.
 */
#include "model/jobs/array.h"
#include "model/jobs/attempt.h"
#include "model/jobs/deferred_work.h"
#include "model/jobs/history.h"
#include "model/jobs/job.h"
#include "model/policy/access.h"
#include "model/state/job_id.h"
#include "model/verbs/verbs.h"

static struct outcome delete_history(struct state *state, const Caller *caller, uint64_t id)
{
    JobRecord *job = history_load(state, id);
    struct outcome outcome = job ? require_owner(state, caller, job) : done();

    if (job && !refused(&outcome))
        history_destroy(state, job);
    wire_free(job);
    return outcome;
}

static void mark_deleted(const struct state *state, JobRecord *job, const Caller *caller)
{
    job->deleted = true;
    job->deleted_by_another = !same(caller->user, job->owner);
    SET_PHRASE(state, job, note, PHRASE(DELETED_BY, CALLER(caller)));
}

static struct outcome end_job(struct state *state, const Caller *caller, struct job *job,
                              bool force)
{
    mark_deleted(state, record_of(job), caller);
    if (!job_holds_resources(record_of(job))) {
        job_move(state, job, JOB_STATE__FINISHED);
    } else if (force) {
        attempt_lose(state, job, PHRASE(DELETED_BY_FORCE));
    } else {
        const struct node *node = job->allocations[0].node;

        job_move(state, job, JOB_STATE__EXITING);
        if (node->record->down)
            return done_but("node %s is down, so job %s ends when it returns or is given up; "
                            "delete it by force to end it now",
                            node->name, name_of(state, record_of(job)).text);
    }
    return done();
}

static bool leaves_too_many_pieces(const Array *array, struct ranges ranges)
{
    int64_t pieces = (int64_t)array->n_pending;

    for (size_t i = 0; i < ranges.count; i++)
        pieces += ranges.all[i]->step == 1 ? 1 : ranges_count((struct ranges){ranges.all + i, 1});
    return pieces > MAX_RANGES;
}

/* The pending ones go at once. Those that run may take further slices, which nothing refuses. */
static struct outcome end_elements(struct state *state, const Caller *caller, struct job *array,
                                   struct ranges ranges, bool force)
{
    bool is_first_slice = state->slice.element == 0;
    struct outcome outcome = done();

    if (is_first_slice && leaves_too_many_pieces(record_of(array)->array, ranges))
        return refuse(STATUS__TOO_LARGE,
                      "that would cut the array into over %d pieces; delete whole ranges",
                      MAX_RANGES);
    for (struct job *element; (element = next_element_in_slice(state, array->id));)
        if (ranges_have(ranges, element_index(element->id)))
            outcome = end_job(state, caller, element, force);
    if (is_first_slice)
        array_cancel(state, array, ranges);
    return outcome;
}

static struct outcome end_some(struct state *state, const Caller *caller, struct job *array,
                               const char *indices, const DeleteJob *request)
{
    struct error error;
    Array *wanted = record_of(array)->array ? ranges_parse(indices, &error) : NULL;
    bool any_exists = false;

    for (size_t i = 0; wanted && i < wanted->n_indices; i++) {
        int64_t index =
            ranges_from(RANGES(record_of(array)->array, indices), wanted->indices[i]->first);

        any_exists |= index >= 0 && index <= wanted->indices[i]->last;
    }

    struct outcome outcome =
        any_exists ? end_elements(state, caller, array, RANGES(wanted, indices), request->force)
                   : refuse(STATUS__UNKNOWN_JOB, "there is no job %.100s", request->job);

    wire_free(wanted);
    return outcome;
}

static struct outcome end_whole(struct state *state, const Caller *caller, struct job *job,
                                bool force)
{
    Range every_index = {PROTOBUF_C_MESSAGE_INIT(&range__descriptor), 0, MAX_INDEX, 1};
    struct ranges all = {(Range *[]){&every_index}, 1};

    if (!record_of(job)->array)
        return end_job(state, caller, job, force);
    mark_deleted(state, record_of(job), caller);
    array_cancel_all(state, job);
    return end_elements(state, caller, job, all, force);
}

struct outcome delete_job(struct state *state, const Caller *caller, const DeleteJob *request)
{
    struct text indices = {0};
    struct job *job;
    uint64_t id = job_id_from_name(state, request->job, &indices);
    struct job *array = state_job(state, job_number(id));
    struct outcome outcome = job_find(state, request->job, &job);

    if (is_element(id) && !indices.size) /* it goes by its own number */
        text_printf(&indices, "%s", show_integer(element_index(id)).text);
    if (outcome.status == STATUS__JOB_FINISHED) {
        outcome = request->history ? delete_history(state, caller, outcome.job_id) : outcome;
    } else if (job || (array && indices.size)) {
        outcome = require_owner(state, caller, record_of((job ? job : array)));
        if (!refused(&outcome))
            outcome = job ? end_whole(state, caller, job, request->force)
                          : end_some(state, caller, array, indices.data, request);
    }
    text_free(&indices);
    return outcome;
}
