/* pbsdsh_step.h - pbsdsh's tasks as one step of their job. */
#pragma once

#include "base/words.h"

enum {
    NOT_RUN = 255, /* as ssh has it */
    NO_STEP = -1,
};

struct plan {
    struct words nodes; /* of each task to start */
    int64_t first_number;
    bool in_turn, verbose, waits;
};

/* Tells of a task's end, if it has failed or the plan is verbose. */
void tell_of_task(const struct plan *plan, size_t task, int status);

/* Returns the highest exit status, or NO_STEP if the job's first node has refused the step, as one
 * of release 0.1.0 does. Then nothing has run. */
int run_as_step(const struct plan *plan, char **command);
