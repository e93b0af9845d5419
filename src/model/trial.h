/* trial.h - trying a file of settings on a copy of the policy, to learn what it would come to. */
#pragma once

#include "model/outcome.h"
#include "model/state.h"

enum {
    MAX_STEPS = 20000
};

/* A state with copies of all that can be configured, and with the counts of the jobs but no jobs.
 * The caller frees it. */
struct state *trial_state(const struct state *state);

/* As configure(), but creating what exists only sets its attributes, so a file can be applied
 * again.
 */
struct outcome configure_step(struct state *state, const Caller *caller, const Configure *step);

/* Whether the caller may try the request at all. */
struct outcome check_trial(const struct state *state, const Caller *caller,
                           const Reconfigure *request);

/* Adds to the reply an object for each step that would be refused or warned of, and then for each
 * setting that would differ. */
struct outcome report_trial(const struct state *state, const Caller *caller,
                            const Reconfigure *request, Reply *reply);
