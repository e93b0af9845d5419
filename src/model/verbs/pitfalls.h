/* pitfalls.h - warnings about settings that are valid, and seldom what the admin meant. */
#pragma once

#include "model/state/outcome.h"
#include "model/state/state.h"

/* For an access list that the request has set, and whose switch is off. `policy` may be NULL. */
struct outcome warn_of_idle_lists(const Configure *request, const Policy *policy);

/* For the finished jobs of `state` that the server's new settings no longer keep. */
struct outcome warn_of_lost_history(const struct state *state, const ServerRecord *draft,
                                    int64_t now_ms);
