/* loop.h - a daemon's one event loop, and its only source of time and chance. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/process.h"

typedef void loop_fn(void *context);

struct loop *loop_new(void);
void loop_run(struct loop *loop); /* until loop_stop() */
void loop_stop(struct loop *loop);

int64_t loop_now_ms(struct loop *loop);  /* monotonic */
int64_t loop_wall_ms(struct loop *loop); /* since 1970; it may jump */
uint64_t loop_random(struct loop *loop);

struct timers *loop_timers(struct loop *loop);

enum lookup {
    OF_HOSTS,
    OF_USERS,
};

/* Runs `work` on another thread, and `then` on the loop's. The first is for the disk. The second
 * is for name services, which may hang, and so must hold up neither the first nor each other. */
void loop_offload(struct loop *loop, loop_fn *work, loop_fn *then, void *context);
void loop_look_up(struct loop *loop, enum lookup kind, loop_fn *work, loop_fn *then, void *context);

void loop_on_signal(struct loop *loop, int signal, loop_fn *handle, void *context);

enum {
    WATCH_READ = 1,
    WATCH_WRITE = 2,
    WATCH_HANGUP = 4,
};

/* Takes over `fd`. Calls `ready` for the events asked for, and when the descriptor fails. */
struct watch *watch_new(struct loop *loop, int fd, loop_fn *ready, void *context);
void watch_for(struct watch *watch, int events);

/* Thousands of descriptors can be ready at once. Those get a few milliseconds of each turn, so that
 * they never keep the others waiting. Their `ready` must call watch_for() each time. */
enum precedence {
    AT_ONCE,
    IN_THE_CROWD,     /* in the order in which they became ready */
    BEHIND_THE_CROWD, /* one in each turn, and the last to become ready */
};

void watch_set_precedence(struct watch *watch, enum precedence precedence);
void watch_close(struct watch *watch); /* NULL is fine */

/* As process_start(), and calls `exited` when it ends, unless that is NULL. */
typedef void exit_fn(void *context, int exit_status);
int loop_spawn(struct loop *loop, const struct program *program, exit_fn *exited, void *context);
