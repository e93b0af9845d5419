/* access.h - who may do what. */
#pragma once

#include "model/state/outcome.h"
#include "model/state/state.h"

/* Whether the caller is well formed, and the host that vouches for it may do so. */
struct outcome caller_check(const struct state *state, const Caller *caller);

bool caller_is_manager(const struct state *state, const Caller *caller);

bool caller_is_in_group(const Caller *caller, const char *group);

/* A manager is an operator too. */
bool caller_is_operator(const struct state *state, const Caller *caller);

/* Whether the policy's access lists let the caller in. `noun` is "queue ", "QOS " or "the server".
 */
struct outcome check_access(const Policy *policy, const char *noun, const char *name,
                            const Caller *caller);

/* Whether the caller may change the job, and see what its owner might keep secret. */
bool caller_owns(const struct state *state, const Caller *caller, const JobRecord *job);

/* The same, as refusals. */
struct outcome require_operator(const struct state *state, const Caller *caller);
struct outcome require_manager(const struct state *state, const Caller *caller);
struct outcome require_owner(const struct state *state, const Caller *caller, const JobRecord *job);
