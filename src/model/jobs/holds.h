/* holds.h - the kinds of hold, and who may set each. */
#pragma once

#include "model/state/outcome.h"
#include "model/state/state.h"

enum hold {
    HOLD_USER = 1,
    HOLD_OTHER = 2,
    HOLD_SYSTEM = 4,
};

/* Holds as letters: any of "uos", or "n" for none. */
struct outcome holds_parse(const char *letters, int64_t *holds);
struct shown holds_letters(int64_t holds);
struct outcome holds_permitted(const struct state *state, const Caller *caller, int64_t holds);
