#include "net/timer.h"

static int by_due_time(const void *left, const void *right)
{
    const struct timer *a = left;
    const struct timer *b = right;

    return a->due_ms != b->due_ms ? COMPARE(a->due_ms, b->due_ms) : COMPARE(a->serial, b->serial);
}

static int64_t due_after(const struct timer *timer, int64_t delay_ms)
{
    return delay_ms > 0 ? loop_now_ms(timer->loop) + delay_ms : 0;
}

void timer_init(struct timer *timer, struct loop *loop, loop_fn *fire, void *context)
{
    *timer = (struct timer){.loop = loop, fire, context};
}

void timer_set(struct timer *timer, int64_t delay_ms)
{
    struct timers *timers = loop_timers(timer->loop);

    timer_stop(timer);
    timer->due_ms = due_after(timer, delay_ms);
    timer->serial = ++timers->last_serial;
    tree_insert(&timers->set, timer);
}

void timer_within(struct timer *timer, int64_t delay_ms)
{
    if (!timer->serial || due_after(timer, delay_ms) < timer->due_ms)
        timer_set(timer, delay_ms);
}

void timer_stop(struct timer *timer)
{
    if (timer->serial)
        tree_remove(&loop_timers(timer->loop)->set, timer);
    timer->serial = 0;
}

void timers_init(struct timers *timers)
{
    *timers = (struct timers){TREE(struct timer, link, by_due_time)};
}

int64_t timers_next_ms(const struct timers *timers)
{
    const struct timer *first = tree_first(&timers->set);

    return first ? first->due_ms : INT64_MAX;
}

void timers_run(struct timers *timers, int64_t now_ms)
{
    uint64_t last_serial = timers->last_serial;
    struct timer cursor = {0};

    for (struct timer *timer;
         (timer = tree_after(&timers->set, &cursor)) && timer->due_ms <= now_ms;) {
        cursor = *timer;
        if (timer->serial <= last_serial) {
            timer_stop(timer);
            timer->fire(timer->context);
        }
    }
}
