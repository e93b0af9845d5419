/* coordinator.h - what those may configure who are no operators.
 *
 * A coordinator manages an account's members, and all that lies beneath it. The account's own
 * shares, limits and budget stay with whoever is above. A user sets their own default_account. */
#pragma once

#include "model/state/outcome.h"
#include "model/state/state.h"

/* The first comes before the settings are tried, and the second judges their result. `object` is
 * NULL for one that is to be created. */
struct outcome check_coordinators_request(const struct state *state, const Caller *caller,
                                          const Configure *request);
struct outcome check_coordinators_draft(const struct state *state, const Caller *caller, Kind kind,
                                        const void *object, const void *draft);
