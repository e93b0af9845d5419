#include "head/scheduling.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "head/proposer.h"
#include "model/state/job_id.h"
#include "model/state/record_cache.h"
#include "net/timer.h"
#include "sched/sched.h"

enum {
    /* Each slice first puts all lanes in order, and under fairshare each user has one. After a
     * slice that decides nothing, requests get about as much time as that has taken. */
    LANES_PER_MS = 400,

    /* A new leader's first pass ranks all accounts, so the users who have waited for a leader go
     * first. */
    FIRST_PASS_MS = 25,
};

struct scheduling {
    struct head *head;
    struct bookmark bookmark;
    size_t
        undecided;   /* decisions that are proposed and not applied; the next pass waits for them */
    bool changed;    /* since the present walk through the queued jobs began */
    unsigned starts; /* what that walk may do; 0 once it is over */
    int64_t began_ms;               /* when the last one did */
    int64_t rested_ms;              /* by the loop's clock; no slice begins before */
    uint64_t changes_for_scheduler; /* the state's, as last seen */
    struct timer timer;
};

static void on_applied(struct head *head, const struct callback *callback,
                       const struct outcome *outcome)
{
    (void)callback, (void)outcome;
    head->scheduling->undecided--;
}

static void count_pass(struct head *head, const struct decisions *decisions, int64_t began_us)
{
    head->effort.passes++;
    head->effort.pass_us += monotonic_us() - began_us;
    for (size_t i = 0; i < decisions->count; i++) {
        if (decisions->commands[i]->kind_case != COMMAND__KIND_START_JOB)
            continue;

        uint64_t id = decisions->commands[i]->start_job->job_id;
        const JobRecord *job = record_of(job_or_its_array(head->state, id));
        int64_t since_ms = MAX(job->eligible_ms, MAX(job->submitted_ms, job->resubmitted_ms));

        head->effort.starts++;
        head->effort.wait_ms += head_now_ms(head) - since_ms;
    }
}

static void run_pass(void *context)
{
    struct scheduling *scheduling = context;
    struct head *head = scheduling->head;
    int64_t now_ms = head_now_ms(head), began_us = monotonic_us();
    int64_t loop_ms = loop_now_ms(head->host->loop), rest_ms = scheduling->rested_ms - loop_ms;

    if (scheduling->undecided > 0 || head->state->is_half_configured)
        return; /* the next entry brings another pass */
    if (rest_ms > 0) {
        timer_set(&scheduling->timer, rest_ms);
        return;
    }
    if (!scheduling->starts) {
        scheduling->starts = starts_due(head->state, scheduling->began_ms, now_ms);
        scheduling->began_ms = now_ms;
        scheduling->changed = false;
    }

    struct decisions decisions =
        schedule(head->state, now_ms, scheduling->starts, &scheduling->bookmark);
    int64_t due_ms = next_pass_ms(head->state, scheduling->began_ms);
    int64_t wait_ms = MIN(due_ms, decisions.wake_ms) - now_ms;

    for (size_t i = 0; i < decisions.count; i++)
        propose(head->proposer, decisions.commands[i], (struct callback){on_applied});
    count_pass(head, &decisions, began_us);
    scheduling->undecided = decisions.count;
    if (decisions.count == 0)
        scheduling->rested_ms = loop_ms + (int64_t)tree_count(&head->state->lanes) / LANES_PER_MS;
    if (!decisions.unfinished)
        scheduling->starts = 0;
    timer_set(&scheduling->timer,
              decisions.unfinished || scheduling->changed || wait_ms < 0 ? 0 : wait_ms);
    decisions_free(&decisions);
    record_cache_trim(head->state);
}

struct scheduling *scheduling_new(struct head *head)
{
    struct scheduling *scheduling = NEW(struct scheduling);

    scheduling->head = head;
    timer_init(&scheduling->timer, head->host->loop, run_pass, scheduling);
    return scheduling;
}

void scheduling_note_change(struct scheduling *scheduling)
{
    if (scheduling->changes_for_scheduler == scheduling->head->state->changes_for_scheduler)
        return;
    scheduling->changes_for_scheduler = scheduling->head->state->changes_for_scheduler;
    scheduling->changed = true;
    timer_within(&scheduling->timer, 0);
}

void scheduling_reset(struct scheduling *scheduling)
{
    const struct head *head = scheduling->head;

    bookmark_clear(&scheduling->bookmark);
    scheduling->undecided = 0;
    scheduling->starts = 0;
    timer_stop(&scheduling->timer);
    if (head->leading) {
        /* A cycle that came due while nobody led is made up for. */
        scheduling->began_ms = head_now_ms(head) - 3 * head->state->server->election_timeout_ms;
        scheduling->rested_ms = loop_now_ms(head->host->loop) + FIRST_PASS_MS;
        timer_set(&scheduling->timer, FIRST_PASS_MS);
    }
}
