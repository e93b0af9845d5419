/* calendar.h - the site's local time. Heads may differ in their tables of time zones, so the leader
 * puts the offsets of the coming years in the log. */
#pragma once

#include "model/state/outcome.h"
#include "model/state/state.h"

enum {
    MAX_CLOCK_CHANGES = 64
};

struct outcome set_calendar(struct state *state, const Calendar *calendar);

/* What the site's clocks show, counted as if that were UTC; and the reverse. Of a time that they
 * show twice it is the first, and one that they skip is taken as if they had not. */
int64_t local_ms(const struct state *state, int64_t time_ms);
int64_t utc_ms(const struct state *state, int64_t shown_ms);
