/* filter_call.h - what the submit filters are told of a request. */
#pragma once

#include "model/state/state.h"

/* Whether it is a submission, the trial of one or an alteration, and some filter is enabled. */
bool needs_filtering(const struct state *state, const Request *request);

/* An owned call for such a request. `with_policy` adds the filters and the queues. */
FilterCall *filter_call_for(const struct state *state, const Request *request, int64_t now_ms,
                            bool with_policy);
