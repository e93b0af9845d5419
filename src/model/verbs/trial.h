/* trial.h - trying a file of settings on a copy of the policy, to learn what it would come to.
 *
 * A file may be large, and so may the policy. So each of the three things here is done in steps,
 * none of which takes long; a step returns false if it was the last. */
#pragma once

#include "model/cluster/catalog.h"
#include "model/verbs/configure.h"

enum {
    MAX_STEPS = 20000
};

/* trial.c */

struct trial {
    const struct state *original;
    const Caller *caller;
    const Reconfigure *request;
    struct state *copy; /* of all that can be configured, with the counts of the jobs but no jobs */
    const struct catalog *copying; /* its objects up to `copied` have been */
    char *copied;
    struct directive_batch batch;
    size_t tried; /* directives */
};

/* Refuses a caller who may not try the request at all. The trial is to be ended either way. */
struct outcome trial_begin(struct trial *trial, const struct state *state, const Caller *caller,
                           const Reconfigure *request);

/* Copies one object, or tries one directive and gives its outcome. Returns false, having done
 * neither, once all are tried. */
bool trial_step(struct trial *trial, struct outcome *outcome);
void trial_end(struct trial *trial);

/* reconfigure.c: the whole file, or none of it. Nothing else may change the state between its
 * steps. The last gives the outcome. */

struct reconfiguration *reconfiguration_new(struct state *state, const Caller *caller,
                                            const Reconfigure *request);
bool reconfiguration_step(struct reconfiguration *reconfiguration, struct outcome *outcome);
void reconfiguration_free(struct reconfiguration *reconfiguration); /* NULL is fine */

/* difference.c: adds to the reply an object for each directive that would be refused or warned of,
 * and then for each setting that would differ. `too_new` is added to the refusals of what the
 * state's format lacks. All the arguments must last. */

struct dry_run *dry_run_new(const struct state *state, const Caller *caller,
                            const Reconfigure *request, const char *too_new, int64_t now_ms);
bool dry_run_step(struct dry_run *run, Reply *reply, struct outcome *outcome);
void dry_run_free(struct dry_run *run);
