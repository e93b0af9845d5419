/* delete.c - end a job at its owner's wish, or remove it from history. */
#include "model/attempt.h"
#include "model/caller.h"
#include "model/history.h"
#include "model/job.h"
#include "model/verbs.h"

static struct outcome delete_history(struct state *state, const Caller *caller, const char *name)
{
    JobRecord *job = history_load(state, job_id_from_name(state, name));
    struct outcome outcome = require_owner(state, caller, job);

    if (!refused(&outcome))
        history_destroy(state, job);
    wire_free(job);
    return outcome;
}

struct outcome delete_job(struct state *state, const Caller *caller, const DeleteJob *request)
{
    struct job *job;
    struct outcome outcome = job_find(state, request->job, &job);

    if (outcome.status == STATUS__JOB_FINISHED && request->history)
        return delete_history(state, caller, request->job);
    if (!refused(&outcome))
        outcome = require_owner(state, caller, job->record);
    if (refused(&outcome))
        return outcome;

    job->record->deleted = true;
    wire_printf(&job->record->note, "deleted by %s@%s", caller->user, caller->host);
    if (!job_holds_resources(job->record)) {
        job_move(state, job, JOB_STATE__FINISHED);
    } else if (request->force) {
        attempt_lose(state, job, "it was deleted by force");
    } else {
        const struct node *node = job->allocations[0].node;

        job_move(state, job, JOB_STATE__EXITING);
        if (node->record->down)
            return done_but(
                "node %s is down, so job %s ends when it returns or is given up; delete "
                "it by force to end it now",
                node->name, job_name(state, job->id).text);
    }
    return done();
}
