/* job_state.h - a job's state, and the reason for it, in Slurm's words. */
#pragma once

#include "base/error.h"
#include "muster_jobs.h"

struct slurm_state {
    const char *name, *code; /* "PENDING" and "PD" */
};

const struct slurm_state *state_of(const struct muster_job *job);
bool is_pending(const struct muster_job *job);
const char *reason_of(const struct muster_job *job);

/* Fails unless each in the list is a state's name or code, or "all". Sets *names_an_end to whether
 * a finished job could be in one of them. */
bool check_states(const char *list, bool *names_an_end, struct error *error);

/* limit_reasons.c: Slurm's name for a limit such as "qos.u.run.ncpus", or "" if it has none. */
const char *limit_reason(const char *limit);
