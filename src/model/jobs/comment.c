#include "model/jobs/comment.h"

#include <inttypes.h>

#include "model/jobs/depend_list.h"
#include "model/jobs/dependency.h"
#include "model/resources/chunks.h"
#include "model/state/index_range.h"
#include "model/state/job_id.h"
#include "model/state/job_state.h"
#include "model/state/phrase.h"

enum {
    MAX_SHARES_NAMED = 8
};

void tell_shares(struct text *to, const JobRecord *job, size_t most)
{
    for (size_t i = 0; i < job->attempt->n_shares && i < most; i++) {
        const Share *share = job->attempt->shares[i];

        text_printf(to, "%s(%s:", i ? "+" : "", share->node);
        print_share(to, job->needs->chunks[share->chunk], share);
        text_printf(to, ")");
    }
    if (job->attempt->n_shares > most)
        text_printf(to, "+%zu more", job->attempt->n_shares - most);
}

static void tell_run(struct text *to, const struct state *state, const JobRecord *job)
{
    const Choice *choice = job->attempt->choice;

    text_printf(to, "Job run at %s on ", show_utc(job->attempt->started_ms).text);
    tell_shares(to, job, MAX_SHARES_NAMED);
    text_printf(to, " by node_order %s", choice->node_order);
    if (choice->backfilled_past)
        text_printf(to, ", backfilled ahead of %s", job_name(state, choice->backfilled_past).text);
    if (choice->n_victims)
        text_printf(to, ", preempting %zu job%s", choice->n_victims,
                    plural((int64_t)choice->n_victims));
}

static void tell_end(struct text *to, const JobRecord *job)
{
    const Ending *ending = job->attempt->ending;

    if (job->deleted)
        text_printf(to, " and terminated");
    else if (ending->cause == ENDING__CAUSE__EXITED)
        text_printf(to, " and %s", ending->exit_status ? "failed" : "finished");
    else {
        text_printf(to, " and failed: ");
        TELL_PHRASE(to, ending, reason);
    }
}

void tell_result(struct text *to, const Ending *ending)
{
    text_printf(to, "Exit_status=%" PRId64, ending->exit_status);
    text_printf(to, " resources_used.cput=%s", show_duration(ending->cput_ms / 1000).text);
    text_printf(to, " resources_used.mem=%s", show_size(ending->mem_bytes).text);
    text_printf(to, " resources_used.walltime=%s", show_duration(ending->walltime_ms / 1000).text);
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

static void tell_array(struct text *to, const JobRecord *job)
{
    const Array *array = job->array;

    text_printf(to,
                "Job Array began at %s; of %" PRId64 " elements, %" PRId64
                " have yet to start, %" PRId64 " are under way, %" PRId64 " failed and %" PRId64
                " were deleted",
                show_utc(job->attempt->started_ms).text, ranges_count(RANGES(array, indices)),
                ranges_count(RANGES(array, pending)), array->live, array->failed, array->deleted);
}

const char *ineligibility(const JobRecord *job)
{
    return job->state == JOB_STATE__HELD              ? "hold"
           : depend_is_hopeless(job)                  ? "failed_dependency"
           : job->n_unmet                             ? "dependency"
           : job->spec->not_before_ms > job->moved_ms ? "start_time"
                                                      : "array";
}

void tell_ineligible(struct text *to, const struct state *state, const JobRecord *job)
{
    if (job->state == JOB_STATE__HELD) {
        text_printf(to, "Job is held until it is released");
    } else if (job->n_unmet > 0) {
        text_printf(to, "Job waits for its dependency ");
        tell_dependency(to, state, job->unmet[0]);
        if (job->n_unmet > 1)
            text_printf(to, ", and %zu more", job->n_unmet - 1);
    } else if (job->spec->not_before_ms > job->moved_ms) {
        text_printf(to, "Job waits for its start time, %s",
                    show_utc(job->spec->not_before_ms).text);
    } else if (job->array && job->array->n_pending == 0) {
        text_printf(to, "All of the array's elements have started");
    } else {
        text_printf(to, "The array runs as many elements as its limit allows");
    }
}

static void tell_state(struct text *to, const struct state *state, const JobRecord *job,
                       const char *why_waiting)
{
    if (job->array && job->attempt->started_ms) {
        tell_array(to, job);
        if (job->state == JOB_STATE__QUEUED)
            text_printf(to, "; the next is not running: %s", why_waiting);
    } else if (job->state == JOB_STATE__QUEUED) {
        text_printf(to, "Not Running: %s", why_waiting);
    } else if (job->state == JOB_STATE__HELD || job->state == JOB_STATE__WAITING) {
        text_printf(to, "Not Running: ");
        tell_ineligible(to, state, job);
    } else if (job->state == JOB_STATE__SUSPENDED) {
        text_printf(to, "Suspended%s%s since %s: %s", job->attempt->preempted_by ? " for job " : "",
                    job->attempt->preempted_by ? job_name(state, job->attempt->preempted_by).text
                                               : "",
                    show_utc(job->moved_ms).text, why_waiting);
    } else if (job->attempt->n_shares == 0) {
        text_printf(to, "Job ended while it waited");
    } else {
        tell_run(to, state, job);
    }
}

void job_comment(struct text *to, const struct state *state, const JobRecord *job,
                 const char *why_waiting)
{
    tell_state(to, state, job, why_waiting);
    if (job->attempt->ending && !job->array)
        tell_end(to, job);
    else if (job_holds_resources(job))
        tell_silent_node(to, state_job(state, job->id));
    if (job->attempt->n_awaited && !job->attempt->ending)
        text_printf(to, "; it is launched when job %s has ended",
                    job_name(state, job->attempt->awaited[0]).text);
    if (HAS_PHRASE(job, note))
        text_printf(to, "; ");
    TELL_PHRASE(to, job, note);
}
