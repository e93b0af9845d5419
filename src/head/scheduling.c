#include "head/scheduling.h"

#include "base/alloc.h"
#include "head/proposer.h"
#include "net/timer.h"
#include "sched/sched.h"

struct scheduling {
    struct head *head;
    struct bookmark bookmark;
    size_t undecided; /* starts that are proposed and not applied; the next pass waits for them */
    bool changed;     /* since the walk down the line began */
    struct timer timer;
};

static void on_start_applied(struct head *head, const struct callback *callback,
                             const struct outcome *outcome)
{
    (void)callback, (void)outcome;
    head->scheduling->undecided--;
}

static void run_pass(void *context)
{
    struct scheduling *scheduling = context;
    const struct head *head = scheduling->head;

    if (scheduling->undecided > 0)
        return;
    if (!scheduling->bookmark.set)
        scheduling->changed = false;

    struct decisions decisions = schedule(head->state, head_now_ms(head), &scheduling->bookmark);
    bool again = decisions.unfinished || scheduling->changed;

    for (size_t i = 0; i < decisions.count; i++)
        propose(head->proposer, &COMMAND(START_JOB, start_job, decisions.starts[i]),
                (struct callback){on_start_applied});
    scheduling->undecided = decisions.count;
    timer_set(&scheduling->timer, again ? 0 : 1000 * head->state->server->scheduler_iteration_s);
    decisions_free(&decisions);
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
    scheduling->changed = true;
    timer_within(&scheduling->timer, 0);
}

void scheduling_reset(struct scheduling *scheduling)
{
    scheduling->bookmark.set = false;
    scheduling->undecided = 0;
    timer_stop(&scheduling->timer);
    if (scheduling->head->leading)
        scheduling_note_change(scheduling);
}
