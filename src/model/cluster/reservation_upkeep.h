/* reservation_upkeep.h - reservations move on to their next window, end, and replace failed nodes.
 */
#pragma once

#include "model/state/state.h"

int64_t reservations_due_ms(const struct state *state); /* or NEVER */
void reservations_advance(struct state *state);
