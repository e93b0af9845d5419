/* booking.h - finding the nodes and licences for a reservation, and keeping it whole. */
#pragma once

#include "model/reservations/reservation.h"

/* Checks a draft, and fills in what it holds. `before` is NULL for a new one. A refusal names what
 * is in the way, and the earliest time that would do. */
struct outcome book_reservation(const struct state *state, const struct reservation *before,
                                ReservationRecord *draft);

/* Whether it has asked for a count, and so would have another node in place of one that has failed.
 */
bool needs_mending(const struct state *state, const struct reservation *reservation);
void mend_reservation(struct state *state,
                      struct reservation *reservation); /* and does not save it */
