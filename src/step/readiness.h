/* readiness.h - one turn of the loop of srun or a launcher: say what to wait for, and then wait. */
#pragma once

#include <poll.h>
#include <stddef.h>
#include <stdint.h>

/* An earlier one of the same turn may have closed its descriptor. */
typedef void ready_fn(void *context);

/* Starts out zeroed. */
struct readiness {
    struct pollfd *sources;
    struct ready_call *calls;
    size_t count;
    int64_t due_ms; /* on the monotonic clock; 0 is never */
};

/* A descriptor of -1 is left out. `ready` may be NULL. */
void when_ready(struct readiness *turn, int fd, short events, ready_fn *ready, void *context);
void wake_by(struct readiness *turn, int64_t due_ms);

/* Waits, makes the calls, and leaves the turn empty. */
void take_turn(struct readiness *turn);
