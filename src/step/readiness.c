#include "step/readiness.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/units.h"

struct ready_call {
    ready_fn *ready;
    void *context;
};

void when_ready(struct readiness *turn, int fd, short events, ready_fn *ready, void *context)
{
    size_t count = turn->count;

    if (fd < 0)
        return;
    APPEND(turn->calls, count, ((struct ready_call){ready, context}));
    APPEND(turn->sources, turn->count, ((struct pollfd){fd, events}));
}

void wake_by(struct readiness *turn, int64_t due_ms)
{
    if (due_ms && (!turn->due_ms || due_ms < turn->due_ms))
        turn->due_ms = due_ms;
}

void take_turn(struct readiness *turn)
{
    int64_t wait_ms = turn->due_ms ? MAX(turn->due_ms - monotonic_ms(), 0) : HOUR_MS;

    poll(turn->sources, turn->count, (int)MIN(wait_ms, HOUR_MS));
    for (size_t i = 0; i < turn->count; i++)
        if (turn->sources[i].revents && turn->calls[i].ready)
            turn->calls[i].ready(turn->calls[i].context);
    free(turn->sources);
    free(turn->calls);
    *turn = (struct readiness){0};
}
