/* configure.h - the directives of a file of settings, one at a time.
 *
 * A file may have thousands of directives about one object, so what costs as much as the object is
 * large is done once for the whole batch. */
#pragma once

#include "model/state/outcome.h"
#include "model/state/state.h"

struct directive_batch {
    bool is_trial;
    struct tree unsaved; /* the objects that it has changed */
};

struct directive_batch batch_new(bool is_trial);
void batch_free(struct directive_batch *batch);

/* As configure(), but creating what exists only sets its attributes, so that a file can be applied
 * again. A refusal may leave some of the directive's limits set, so only a trial can go on from it.
 */
struct outcome configure_step(struct state *state, struct directive_batch *batch,
                              const Caller *caller, const Configure *step);

/* Saves one of the objects. Returns false if none was left. */
bool batch_save_next(struct state *state, struct directive_batch *batch);

/* "queue long" or "server", for the caller to free. */
char *label_of(const Configure *request);
