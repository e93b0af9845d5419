#include "model/verbs/move.h"

#include "model/jobs/job.h"
#include "model/policy/queue.h"
#include "model/state/phrase.h"
#include "model/verbs/admit.h"

/* Its owner's right to each of them was checked when it was submitted. */
struct outcome draft_move(const struct state *state, JobRecord *job, const char *queue)
{
    const struct queue *there =
        list_has(job->spec->queues, queue) ? state_queue(state, queue) : NULL;

    if (!there || queue_routes(there))
        return refuse(STATUS__UNKNOWN_QUEUE, "that is not one of the job's queues");
    wire_set(&job->queue, queue);
    return admit_again(state, job);
}

struct outcome move_job(struct state *state, const MoveJob *request)
{
    struct job *job = state_job(state, request->job_id);

    if (!job || record_of(job)->state != JOB_STATE__QUEUED)
        return refuse(STATUS__UNKNOWN_JOB, "the job is not queued");

    JobRecord *draft = wire_copy(record_of(job));
    struct outcome outcome = draft_move(state, draft, request->queue);

    if (refused(&outcome)) {
        wire_free(draft);
        return outcome;
    }
    add_milestone(state, draft, PHRASE(MOVED, WORD(request->queue)));
    job_replace(state, job, draft);
    return done();
}
