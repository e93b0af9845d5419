/* event.h - what has happened to the cluster, for its admins. The newest are kept. */
#pragma once

#include "model/state/phrase.h"
#include "model/state/state.h"

enum {
    MAX_EVENTS = 20000
};

/* `topic` is "election", "heads", "node", "reservation", "setting", "trust" or "restore". Takes
 * over the phrase.
 */
void add_event(struct state *state, const char *topic, Phrase *what);
