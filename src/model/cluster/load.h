/* load.h - build the state and its indexes from the stored records. */
#pragma once

#include "model/state/state.h"

/* Reads the state from `records`, which must outlive it. Of a format that this build does not know,
 * it reads only the server, for the caller to refuse. */
struct state *state_load(struct records *records);
/* Only its server, for a trial to copy the rest into. */
struct state *state_without_objects(struct records *records);

void state_free(struct state *state);
