/* running_use.h - what running jobs have used so far, as their nodes last told this leader. It
 * changes all the time, and so is not replicated: a new leader hears it again. */
#pragma once

#include "model/state/state.h"

struct running_use {
    struct tree all;
};

struct running_use running_use_new(void);
void running_use_clear(struct running_use *uses);

/* Ignores what is not of an attempt that runs on the node of that name. Returns the job otherwise.
 */
const struct job *running_use_note(struct running_use *uses, const struct state *state,
                                   const char *name, const Use *use);
void running_use_forget(struct running_use *uses, uint64_t job_id);

/* The sum over the job's nodes but `except`, which may be NULL. The pid is that on its first. */
Use running_use_sum(const struct running_use *uses, const struct job *job, const char *except);
