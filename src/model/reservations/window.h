/* window.h - when a reservation holds. One that repeats has many windows. */
#pragma once

#include "model/state/outcome.h"
#include "model/state/state.h"

/* It holds from its start, and no longer at its end. Either may be NEVER. */
struct span {
    int64_t start_ms, end_ms;
};

/* For a draft: checks its times, and notes what its later windows follow from. */
struct outcome settle_windows(const struct state *state, const ReservationRecord *before,
                              ReservationRecord *draft);

/* The first that ends after that time. If there is none, it starts NEVER. */
struct span window_after(const struct state *state, const ReservationRecord *reservation,
                         int64_t time_ms);

/* Whether a job of that walltime, where 0 is none, can run neither between its windows nor after.
 */
bool leaves_no_gap_for(const struct state *state, const ReservationRecord *reservation,
                       int64_t walltime_s);

/* Whether the two ever hold at once, from that time on. */
bool windows_meet(const struct state *state, const ReservationRecord *a, const ReservationRecord *b,
                  int64_t from_ms);
