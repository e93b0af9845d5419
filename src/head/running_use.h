/* running_use.h - what running jobs have used so far, as their nodes last told this leader. It
 * changes all the time, and so is not replicated: a new leader hears it again. */
#pragma once

#include "model/state/state.h"

struct uses {
    struct tree all;
};

struct uses uses_new(void);
void uses_clear(struct uses *uses);

/* Ignores what is not of an attempt that runs on the node of that name. Returns the job otherwise.
 */
const struct job *uses_note(struct uses *uses, const struct state *state, const char *name,
                            const Use *use);
void uses_forget(struct uses *uses, uint64_t job_id);

/* The sum over the job's nodes but `except`, which may be NULL. The pid is that on its first. */
Use uses_sum(const struct uses *uses, const struct job *job, const char *except);
