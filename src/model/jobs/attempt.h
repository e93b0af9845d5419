/* attempt.h - each way in which one run of a job can end. */
#pragma once

#include "model/state/outcome.h"
#include "model/state/state.h"

/* A job that has lost this many attempts may be what brings nodes down, so it is held. */
enum {
    MAX_LOST_ATTEMPTS = 20
};

/* Refuses the end of an attempt that is over already, or that does not run on that node. */
struct outcome attempt_end(struct state *state, const EndAttempt *end);

/* As above, for a fault of the node. The job goes back in line with nothing counted against it. If
 * its script never began, it does so even if it is not rerunnable. */
struct outcome attempt_fail_launch(struct state *state, const FailLaunch *failure);

/* Ends the attempt without word from its node. The job is requeued if it may be, or else freed.
 * This and the next take over the reason. */
void attempt_lose(struct state *state, struct job *job, Phrase *reason);

/* For a job that has lost some other node than its first: stops the script, then as above. */
void attempt_interrupt(struct state *state, struct job *job, Phrase *reason);

/* For a job that may have run in the time that a restore has lost. */
void hold_after_restore(const struct state *state, JobRecord *job);
