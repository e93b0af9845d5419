#include "model/comment.h"

#include <inttypes.h>

#include "model/job.h"

enum {
    MAX_SHARES_NAMED = 8
};

static void tell_run(struct text *to, const struct state *state, const JobRecord *job)
{
    text_printf(to, "Job run at %s on ", show_utc(job->started_ms).text);
    for (size_t i = 0; i < job->n_shares && i < MAX_SHARES_NAMED; i++) {
        const Share *share = job->shares[i];
        struct resources held = {0};

        resources_add(&held, chunk_needs(job->chunks[share->chunk]), share->count);
        text_printf(to, "%s(%s", i ? "+" : "", share->node);
        EACH_RESOURCE (r)
            text_printf(to, ":%s=%s", resource_name(r), show_amount(r, held.of[r]).text);
        text_printf(to, ")");
    }
    if (job->n_shares > MAX_SHARES_NAMED)
        text_printf(to, "+%zu more", job->n_shares - MAX_SHARES_NAMED);
    text_printf(to, " as the tightest fit");
    if (job->backfilled_past)
        text_printf(to, ", backfilled ahead of %s", job_name(state, job->backfilled_past).text);
}

static void tell_end(struct text *to, const JobRecord *job)
{
    const Ending *ending = job->ending;

    if (job->deleted)
        text_printf(to, " and terminated");
    else if (ending->cause != ENDING__CAUSE__EXITED)
        text_printf(to, " and failed: %s", ending->reason);
    else
        text_printf(to, " and %s", ending->exit_status ? "failed" : "finished");
}

static void tell_silent_node(struct text *to, const struct job *job)
{
    for (size_t i = 0; i < job->allocation_count; i++) {
        if (job->allocations[i].node->record->down) {
            text_printf(to, "; node %s is down", job->allocations[i].node->name);
            return;
        }
    }
}

void job_comment(struct text *to, const struct state *state, const JobRecord *job,
                 const char *why_waiting)
{
    if (job->state == JOB_STATE__QUEUED)
        text_printf(to, "Not Running: %s", why_waiting);
    else if (job->state == JOB_STATE__HELD)
        text_printf(to, "Not Running: Job is held until it is released");
    else if (job->n_shares == 0)
        text_printf(to, "Job ended while it waited");
    else
        tell_run(to, state, job);

    if (job->ending)
        tell_end(to, job);
    else if (job_holds_resources(job))
        tell_silent_node(to, state_job(state, job->id));
    if (*job->note)
        text_printf(to, "; %s", job->note);
}
