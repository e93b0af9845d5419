/* timer.h - calls to be made later. A timer lives inside its owner, who stops it before freeing it.
 */
#pragma once

#include "base/tree.h"
#include "net/loop.h"

struct timer {
    int64_t due_ms;
    uint64_t serial; /* 0 while it is not set */
    struct loop *loop;
    loop_fn *fire;
    void *context;
    struct tree_link link;
};

void timer_init(struct timer *timer, struct loop *loop, loop_fn *fire, void *context);

/* A delay of 0 means once the events at hand have been handled, which lets work gather. */
void timer_set(struct timer *timer, int64_t delay_ms);

/* The same, unless it is set to fire sooner already. */
void timer_within(struct timer *timer, int64_t delay_ms);
void timer_stop(struct timer *timer);

static inline bool timer_is_set(const struct timer *timer)
{
    return timer->serial != 0;
}

/* The rest is for loops. */
struct timers {
    struct tree set;
    uint64_t last_serial;
};

void timers_init(struct timers *timers);
int64_t timers_next_ms(const struct timers *timers); /* INT64_MAX if none is set */

/* Fires those that are due, but none that is set meanwhile. */
void timers_run(struct timers *timers, int64_t now_ms);
