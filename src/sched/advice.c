/* advice.c - what change would start a waiting job sooner. Each is tried against the real room. */
#include <inttypes.h>
#include <sys/param.h>

#include "model/policy/limit_setting.h"
#include "model/state/job_id.h"
#include "sched/explain.h"
#include "wire/object.h"

/* The earliest top job ahead of this job that it would delay, or NULL. */
static const struct top_job *first_in_the_way(const struct pass *pass, const struct job *job)
{
    const struct top_job *first = NULL;

    for (size_t i = 0; i < pass->top_jobs.count && pass->top_jobs.all[i].job != job; i++) {
        const struct top_job *other = &pass->top_jobs.all[i];

        if (competes(job, other) && overlaps(pass, &(struct start){job}, other) &&
            (!first || other->start_ms < first->start_ms))
            first = other;
    }
    return first;
}

/* Whether the job could start now if its walltime ended by the top job's start. */
static bool gets_past_all_before(struct pass *pass, const struct job *job,
                                 const struct top_job *top)
{
    JobRecord record = *record_of(job);
    struct job shorter = *job;
    struct ruling ruling;

    record.walltime_s =
        top->start_ms == NEVER ? MAX_DURATION_S : (top->start_ms - pass->now_ms) / 1000;
    shorter.slot = &(struct record_slot){&record};
    judge(pass, &shorter, &ruling);
    ruling_free(&ruling);
    return ruling.verdict == STARTS;
}

bool tell_walltime_that_fits(struct text *to, struct pass *pass, const struct job *job,
                             const struct job *blocking_job, const char *before, const char *after)
{
    const struct top_job *first = first_in_the_way(pass, job);
    const struct top_job *delayed = blocking_job ? top_job_of(pass, blocking_job->id) : NULL;

    if (delayed && first && delayed->start_ms > first->start_ms &&
        gets_past_all_before(pass, job, delayed))
        first = delayed;
    if (!first || first->start_ms - pass->now_ms < 1000)
        return false;
    if (first->start_ms == NEVER)
        text_printf(to, "%sa walltime%s", before, after);
    else
        text_printf(to, "%sa walltime under %s%s", before,
                    show_duration((first->start_ms - pass->now_ms) / 1000).text, after);
    return true;
}

/* Lowers *amount, which is in the request's needs, to the most with which the job fits. If no
 * amount will do, leaves it as it was. */
static bool shrink_to_fit(const struct fit_request *request, struct room *room, int64_t *amount,
                          int64_t step)
{
    int64_t asked = *amount;
    int64_t fits = 0;

    for (int64_t most = (asked - 1) / step; fits < most;) {
        int64_t middle = (fits + most + 1) / 2;

        *amount = middle * step;
        if (fit_exists(request, room))
            fits = middle;
        else
            most = middle - 1;
    }
    *amount = fits ? fits * step : asked;
    return fits > 0;
}

static bool tell_fewer_tasks(struct text *to, const struct fit_request *request, Needs *needs,
                             struct room *room)
{
    bool is_by_node = needs->arrangement == ARRANGEMENT__SCATTER;
    int64_t *count = needs->unit ? &needs->tasks->count : &needs->chunks[0]->count;

    if (shrink_to_fit(request, room, count, 1) && (!needs->unit || *count >= needs->tasks->nodes))
        text_printf(to, "%" PRId64 " %s%s", *count, is_by_node && !needs->unit ? "node" : "task",
                    plural(*count));
    else if (!needs->unit && shrink_to_fit(request, room, &needs->chunks[0]->mem_bytes, MIB))
        text_printf(to, "%s of memory to a %s", show_size(needs->chunks[0]->mem_bytes).text,
                    is_by_node || *count == 1 ? "node" : "task");
    return to->size;
}

/* The request points into `job`, which this may change. */
static bool tell_smaller_request(struct text *to, const struct fit_request *request, JobRecord *job,
                                 struct room *room)
{
    bool was_particular = job->needs->arrangement != ARRANGEMENT__FREE ||
                          (job->needs->exclusive && job->needs->unit != UNIT__HOST);
    Chunk *chunk = job->needs->chunks[0];

    if (job->needs->tasks)
        return tell_fewer_tasks(to, request, job->needs, room);
    if (job->needs->n_chunks == 1 && shrink_to_fit(request, room, &chunk->count, 1))
        text_printf(to, "%" PRId64 " %s%s", chunk->count,
                    (const char *[]){"chunk", "core", "socket", "host"}[job->needs->unit],
                    plural(chunk->count));
    else if (job->needs->n_chunks == 1 && !job->needs->unit &&
             shrink_to_fit(request, room, &chunk->ncpus, 1))
        text_printf(to, "ncpus=%" PRId64 " to a chunk", chunk->ncpus);
    else if (job->needs->n_chunks == 1 && shrink_to_fit(request, room, &chunk->mem_bytes, MIB))
        text_printf(to, "mem=%s to a chunk", show_size(chunk->mem_bytes).text);
    if (to->size || !was_particular)
        return to->size;
    job->needs->arrangement = ARRANGEMENT__FREE;
    job->needs->exclusive = job->needs->unit == UNIT__HOST;
    if (fit_exists(request, room))
        text_printf(to, "place=free");
    return to->size;
}

static void advise_on_room(struct text *to, struct pass *pass, const struct job *job,
                           struct room *room)
{
    JobRecord *copy = wire_copy(record_of(job));
    struct fit_request request = fit_request_of(pass->state, copy, job->queue);
    bool overtakes = room == &pass->room && first_in_the_way(pass, job);
    bool may_start = !overtakes || pass->state->server->backfill_depth > 0;
    struct text change = {0};

    if (may_start && tell_smaller_request(&change, &request, copy, room) &&
        (!overtakes || tell_walltime_that_fits(&change, pass, job, NULL, " and ", "")))
        text_printf(to, "With %s it %s.", change.data,
                    room == &pass->room ? "could start now"
                                        : "would fit the nodes that are in service");
    else if (room != &pass->room)
        text_printf(to, "It can start once an operator brings nodes back; pbsnodes -l lists them.");
    else if (top_job_of(pass, job->id) && !overtakes)
        text_printf(to, "Nothing smaller would fit now either; it starts sooner only if running "
                        "jobs end early.");
    else
        text_printf(to, "A higher priority would move it up, and a short walltime lets it into "
                        "gaps that open.");
    text_free(&change);
    wire_free(copy);
}

static void advise_on_limit(struct text *to, const struct breach *breach)
{
    const Amount *limit = breach->limit;
    int64_t left = limit->number - breach->used;

    if (breach->rule == LIMIT__RULE__BUDGET) {
        text_printf(to,
                    "A shorter walltime would cost less, and what running jobs do not use comes "
                    "back when they end. Else an operator can raise %s.",
                    limit->name);
        return;
    }
    if (breach->rule >= LIMIT__RULE__JOB_MAX) {
        text_printf(to, "It starts once its %s is within that, or with another account or QOS.",
                    limit->name);
        return;
    }

    if (*limit->name && left > 0)
        text_printf(to, "With %s=%s in all it would be within the limit. Else it ", limit->name,
                    show_typed(limit->type, left).text);
    else
        text_printf(to, "It ");
    text_printf(to,
                breach->asked > limit->number
                    ? "starts only if an operator raises "
                    : "starts when jobs that count against the limit end, or an operator raises ");
    tell_limit_name(to, breach->rule, limit->name);
    text_printf(to, ".");
}

void tell_advice(struct text *to, struct explainer *explainer, const struct job *job,
                 const struct wait_reason *wait)
{
    struct pass *pass = &explainer->actual;
    enum blocker blocker = wait->blocker;

    if (blocker == NOTHING)
        text_printf(to, "Nothing needs to change.");
    else if (blocker == NEXT_CYCLE)
        text_printf(to, "With the server's sched_trigger set to event, it would start now.");
    else if (blocker == SCHEDULING_OFF)
        text_printf(to, "It can start once an operator sets the server's scheduling to true.");
    else if (blocker == PAUSED)
        text_printf(to, "An operator can let it resume, with qsig -s resume.");
    else if (blocker == STOPPED_QUEUE)
        text_printf(to, "It can start once an operator starts that queue, or in another queue.");
    else if (blocker == A_LIMIT)
        advise_on_limit(to, &wait->breach);
    else if (blocker == ITS_RESERVATION || (blocker >= A_RESERVATION && blocker <= SWITCHES))
        advise_on_closure(to, pass, job, wait);
    else if (blocker == PROVISIONING)
        text_printf(
            to, "It starts when its nodes are up; a queue that has nodes already may be quicker.");
    else if (!job->shape)
        text_printf(to, "Deleted and submitted to a queue whose jobs are not preempted, it would "
                        "run undisturbed.");
    else if (blocker == MISSING_NODES || blocker == BUSY_NODES)
        advise_on_room(to, pass, job, blocker == BUSY_NODES ? &pass->room : empty_room(pass));
    else if (blocker == STRICT_ORDER)
        text_printf(to, "A higher priority would move it up, and with a backfill_depth of 1 it "
                        "could overtake.");
    else if (blocker != A_TOP_JOB || !tell_walltime_that_fits(to, pass, job, wait->blocking_job,
                                                              "With ", " it could start now."))
        text_printf(to, "In a queue of higher priority it would come before job %s.",
                    job_name(pass->state, wait->blocking_job->id).text);
}
