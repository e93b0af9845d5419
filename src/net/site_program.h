/* site_program.h - run a site's program without waiting for it. */
#pragma once

#include "base/text.h"
#include "net/loop.h"

/* `failure` is NULL if it exited with 0. Else it is the first line that it printed, or failing that
 * how it ended, made short and printable. */
typedef void script_fn(void *context, const char *failure);

/* Kills the program and its children when time is up. Never calls `done` before it returns. */
void run_script(struct loop *loop, const char **argv, struct bytes input, int64_t timeout_ms,
                script_fn *done, void *context);
