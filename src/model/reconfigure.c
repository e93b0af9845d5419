/* reconfigure.c - take a whole file of settings, or none of it. */
#include "model/caller.h"
#include "model/catalog.h"
#include "model/trial.h"
#include "model/verbs.h"

struct state *trial_state(const struct state *state)
{
    struct state *copy = state_load(no_records());

    wire_free(copy->server);
    copy->server = wire_copy(state->server);
    for (const struct catalog *catalog = catalogs; catalog->table; catalog++)
        TREE_EACH (const struct named, object, catalog_tree(state, catalog))
            catalog_add(copy, catalog, wire_copy(object->record));
    TREE_EACH (struct definition, definition, &copy->definitions)
        definition->uses = ((struct definition *)tree_find(&state->definitions, definition))->uses;
    TREE_EACH (struct queue, queue, &copy->queues)
        memcpy(queue->jobs, state_queue(state, queue->name)->jobs, sizeof queue->jobs);
    for (size_t i = 0; i < tree_count(&copy->nodes); i++)
        copy->roster[i]->jobs = state->roster[i]->jobs;
    return copy;
}

struct outcome configure_step(struct state *state, const Caller *caller, const Configure *step)
{
    const struct catalog *catalog = catalog_of(step->kind);
    Configure set = *step;

    if (step->action != CONFIGURE__ACTION__CREATE || !catalog ||
        !tree_find(catalog_tree(state, catalog), &step->name))
        return configure(state, caller, step);
    set.action = CONFIGURE__ACTION__SET;
    return step->n_settings ? configure(state, caller, &set) : done();
}

struct outcome check_trial(const struct state *state, const Caller *caller,
                           const Reconfigure *request)
{
    if (!request || request->n_steps > MAX_STEPS)
        return refuse(STATUS__TOO_LARGE, "a file has at most %d directives; split it", MAX_STEPS);
    return require_operator(state, caller);
}

struct outcome reconfigure(struct state *state, const Caller *caller, const Reconfigure *request)
{
    struct outcome outcome = check_trial(state, caller, request);

    if (refused(&outcome))
        return outcome;

    struct state *trial = trial_state(state);

    for (size_t i = 0; i < request->n_steps && !refused(&outcome); i++) {
        outcome = configure_step(trial, caller, request->steps[i]);
        if (refused(&outcome))
            error_set(&outcome.reason, "directive %zu: %s", i + 1, outcome.reason.text);
    }
    state_free(trial);
    if (refused(&outcome))
        return outcome;
    for (size_t i = 0; i < request->n_steps; i++)
        configure_step(state, caller, request->steps[i]);
    return done();
}
