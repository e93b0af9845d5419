/* start.h - carrying out the scheduler's decision to start a job. */
#pragma once

#include "model/state/outcome.h"
#include "model/state/state.h"

/* The scheduler decided on an earlier state, so this checks the decision again. The victims are
 * preempted only if the job starts. */
struct outcome start_job(struct state *state, const StartJob *start);

/* The same for a queued job that has room, with no check. */
void begin_attempt(struct state *state, struct job *job, const StartJob *start);

/* An owned decision, which takes over the choice. */
StartJob *start_of_fit(const struct job *job, const struct fit *fit, Choice *choice);
