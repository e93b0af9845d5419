/* reconfigure.c - take a whole file of settings, or none of it. */

#include "base/alloc.h"
#include "model/verbs/trial.h"

struct reconfiguration {
    struct state *state;
    struct trial trial;
    struct outcome permission;
    bool has_passed; /* its trial */
    struct directive_batch batch;
    size_t applied; /* directives */
};

struct reconfiguration *reconfiguration_new(struct state *state, const Caller *caller,
                                            const Reconfigure *request)
{
    struct reconfiguration *reconfiguration = NEW(struct reconfiguration);

    reconfiguration->state = state;
    reconfiguration->batch = batch_new(false);
    reconfiguration->permission = trial_begin(&reconfiguration->trial, state, caller, request);
    return reconfiguration;
}

static bool try_next(struct reconfiguration *reconfiguration, struct outcome *outcome)
{
    struct trial *trial = &reconfiguration->trial;

    reconfiguration->has_passed = !trial_step(trial, outcome);
    if (reconfiguration->has_passed)
        trial_end(trial);
    if (refused(outcome))
        error_set(&outcome->reason, "directive %zu: %s", trial->tried, outcome->reason.text);
    return !refused(outcome);
}

static bool apply_next(struct reconfiguration *reconfiguration)
{
    const struct trial *trial = &reconfiguration->trial;
    struct state *state = reconfiguration->state;

    state->is_half_configured = reconfiguration->applied < trial->request->n_steps;
    if (state->is_half_configured)
        configure_step(state, &reconfiguration->batch, trial->caller,
                       trial->request->steps[reconfiguration->applied++]);
    return state->is_half_configured || batch_save_next(state, &reconfiguration->batch);
}

bool reconfiguration_step(struct reconfiguration *reconfiguration, struct outcome *outcome)
{
    *outcome = reconfiguration->permission;
    if (refused(outcome))
        return false;
    return reconfiguration->has_passed ? apply_next(reconfiguration)
                                       : try_next(reconfiguration, outcome);
}

void reconfiguration_free(struct reconfiguration *reconfiguration)
{
    if (!reconfiguration)
        return;
    trial_end(&reconfiguration->trial);
    batch_free(&reconfiguration->batch);
    free(reconfiguration);
}
