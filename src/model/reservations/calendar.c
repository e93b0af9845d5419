#include "model/reservations/calendar.h"

struct outcome set_calendar(struct state *state, const Calendar *calendar)
{
    bool is_valid = calendar->n_changes_ms <= MAX_CLOCK_CHANGES &&
                    calendar->n_offsets_s == calendar->n_changes_ms + 1;

    for (size_t i = 0; i < calendar->n_offsets_s; i++)
        is_valid &=
            calendar->offsets_s[i] > -DAY_MS / 1000 && calendar->offsets_s[i] < DAY_MS / 1000;
    if (!is_valid)
        return refuse(STATUS__BAD_REQUEST, "the calendar is malformed");
    wire_free(state->calendar);
    state->calendar = wire_copy(calendar);
    records_save(state->records, key_on(SHELF_CALENDAR), calendar);
    return done();
}

static int64_t offset_ms(const struct state *state, int64_t time_ms)
{
    const Calendar *calendar = state->calendar;
    size_t i = 0;

    while (calendar && i < calendar->n_changes_ms && calendar->changes_ms[i] <= time_ms)
        i++;
    return calendar ? 1000 * calendar->offsets_s[i] : 0;
}

int64_t local_ms(const struct state *state, int64_t time_ms)
{
    return time_ms + offset_ms(state, time_ms);
}

int64_t utc_ms(const struct state *state, int64_t shown_ms)
{
    int64_t by_old_ms = shown_ms - offset_ms(state, shown_ms - DAY_MS);
    int64_t by_new_ms = shown_ms - offset_ms(state, shown_ms + DAY_MS);

    return local_ms(state, by_old_ms) != shown_ms && local_ms(state, by_new_ms) == shown_ms
               ? by_new_ms
               : by_old_ms;
}
