/* start.h - carrying out the scheduler's decision to start a job. */
#pragma once

#include "model/state/outcome.h"
#include "model/state/state.h"

/* The scheduler decided on an earlier state, so this checks the decision again. The victims are
 * preempted only if the job starts. */
struct outcome start_job(struct state *state, const StartJob *start);
