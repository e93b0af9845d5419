/* consistency.h - what must hold between objects, which no single attribute can check. */
#pragma once

#include "model/state/outcome.h"
#include "model/state/state.h"

/* Whether `draft` may become the record of `object`, which is NULL if it is to be created. It may
 * complete the draft, and warn of settings that would have no effect. */
struct outcome check_draft(const struct state *state, Kind kind, const void *object, void *draft);

struct outcome check_deletion(const struct state *state, Kind kind, const void *object);
