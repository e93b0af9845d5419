/* order.c - two waiting jobs of one queue trade their places in line. */
#include "model/jobs/element_split.h"
#include "model/jobs/job.h"
#include "model/jobs/pending_queue.h"
#include "model/state/job_id.h"
#include "model/state/job_state.h"
#include "model/state/phrase.h"
#include "model/verbs/verbs.h"

/* The job takes the place that `other` had. */
static JobRecord *in_place_of(const struct state *state, const Caller *caller, const JobRecord *job,
                              const JobRecord *other)
{
    JobRecord *draft = wire_copy(job);

    draft->turn_ms = turn_ms_of(other);
    draft->spec->priority = other->spec->priority;

    /* Jobs of the same moment go by their ids, which cannot be traded. */
    if (turn_ms_of(job) == turn_ms_of(other) && other->id < job->id)
        draft->turn_ms--;
    add_milestone(state, draft,
                  PHRASE(TRADED_PLACES, WORD(name_of(state, other).text), CALLER(caller)));
    return draft;
}

struct outcome order_jobs(struct state *state, const Caller *caller, const OrderJobs *request)
{
    struct job *a, *b;
    struct outcome outcome = job_find_to_change(state, caller, request->job, &a);

    if (!refused(&outcome))
        outcome = job_find_to_change(state, caller, request->other, &b);
    if (refused(&outcome) || a == b)
        return outcome;
    if (job_holds_resources(record_of(a)) || job_holds_resources(record_of(b)))
        return refuse(STATUS__BAD_STATE, "a job that has started has no place in line to trade");
    if (a->queue != b->queue)
        return refuse(STATUS__BAD_VALUE, "the jobs are in different queues; move one first");

    JobRecord *new_a = in_place_of(state, caller, record_of(a), record_of(b));
    JobRecord *new_b = in_place_of(state, caller, record_of(b), record_of(a));

    job_replace(state, a, new_a);
    job_replace(state, b, new_b);
    return done();
}
