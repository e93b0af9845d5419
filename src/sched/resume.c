/* resume.c - suspended jobs come back where they were, before new work of their rank.
 *
 * Each has a claim on its CPUs that keeps such work off them. They resume last in a pass, when the
 * jobs that come before them have taken what they want. */
#include "base/alloc.h"
#include "model/jobs/preempt.h"
#include "sched/pass.h"

static int first_to_resume(const void *left, const void *right)
{
    const struct claim *a = left;
    const struct claim *b = right;

    if (a->is_preemptible != b->is_preemptible)
        return COMPARE(a->is_preemptible, b->is_preemptible);
    if (a->job->queue->record->priority != b->job->queue->record->priority)
        return COMPARE(b->job->queue->record->priority, a->job->queue->record->priority);
    return COMPARE(a->job->id, b->job->id);
}

static bool has_node_down(const struct job *job)
{
    for (size_t i = 0; i < job->allocation_count; i++)
        if (job->allocations[i].node->record->down)
            return true;
    return false;
}

void find_claims(struct pass *pass)
{
    TREE_EACH (const struct job, job, &pass->state->suspended)
        if (!record_of(job)->attempt->paused && !has_node_down(job) &&
            !reservation_against_resuming(pass->state, job, pass->now_ms) &&
            limits_allow(&pass->limit_check, LIMIT__RULE__RUN, job, &job->fit, NULL))
            APPEND(pass->claims, pass->claim_count,
                   ((struct claim){job, would_be_preemptible(pass, job)}));
    if (pass->claim_count)
        qsort(pass->claims, pass->claim_count, sizeof *pass->claims, first_to_resume);
}

bool claim_outranks(const struct claim *claim, const struct job *job, bool job_is_preemptible)
{
    if (claim->is_preemptible != job_is_preemptible)
        return job_is_preemptible;
    return claim->job->queue->record->priority >= job->queue->record->priority;
}

bool claim_has_free_cpus(const struct claim *claim, const struct room *room)
{
    EACH_PIECE (piece, &claim->job->fit)
        if (room_on(room, piece->node)[NCPUS] > 0)
            return true;
    return false;
}

void judge_resume(struct pass *pass, const struct job *job, struct ruling *ruling)
{
    struct claim claim = {job, would_be_preemptible(pass, job)};
    struct start start = {job, job->fit};
    struct top_jobs moved = {0};
    bool is_in_the_way = false;

    *ruling = (struct ruling){STARTS};
    if (!limits_allow(&pass->limit_check, LIMIT__RULE__RUN, job, &job->fit, &ruling->breach)) {
        ruling->verdict = OVER_LIMIT;
        return;
    }
    if (reservation_against_resuming(pass->state, job, pass->now_ms)) {
        ruling->verdict = RESERVED;
        return;
    }
    if (!resume_fits(job, &pass->room)) {
        ruling->verdict = NO_ROOM;
        return;
    }
    for (size_t i = 0; i < pass->top_jobs.count; i++) {
        const struct top_job *top = &pass->top_jobs.all[i];

        is_in_the_way |= competes(job, top) && overlaps(pass, &start, top) &&
                         !claim_outranks(&claim, top->job, !top->preempts);
    }

    const struct top_job *delayed = is_in_the_way ? first_delayed(pass, &start, &moved) : NULL;

    if (delayed && !claim_outranks(&claim, delayed->job, !delayed->preempts))
        *ruling = (struct ruling){WOULD_DELAY, .blocking_job = delayed->job};
    top_jobs_free(&moved);
}

void resume_jobs(struct pass *pass)
{
    /* Top jobs must not count against limits here. A top job could otherwise keep a suspended job
     * from resuming, while it waits for that job's memory. */
    for (size_t i = 0; i < pass->top_jobs.count && pass->claim_count > 0; i++)
        limit_check_add(&pass->limit_check, pass->top_jobs.all[i].job, NULL, -1);
    for (size_t i = 0; i < pass->claim_count; i++) {
        const struct job *job = pass->claims[i].job;
        struct ruling ruling;

        judge_resume(pass, job, &ruling);
        if (ruling.verdict == STARTS) {
            room_adjust(&pass->room, record_of(job)->needs, &job->fit, HOLDS_CPUS, -1);
            limit_check_add(&pass->limit_check, job, &job->fit, 1);
            APPEND(pass->resumes, pass->resume_count, job);
        }
    }
}
