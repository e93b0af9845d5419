/* event.h - what has happened to the cluster, for its admins. The newest are kept. */
#pragma once

#include "model/state.h"

enum {
    MAX_EVENTS = 20000
};

/* `topic` is "election", "heads", "node", "setting", "trust" or "restore". */
__attribute__((format(printf, 3, 4))) void add_event(struct state *state, const char *topic,
                                                     const char *format, ...);
