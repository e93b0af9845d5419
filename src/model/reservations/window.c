#include "model/reservations/window.h"

#include <string.h>
#include <sys/param.h>

#include "model/reservations/calendar.h"

enum {
    WEEK_DAYS = 7,
    FIRST_WEEKDAY = 3,         /* 1970 began on a Thursday */
    LATE_MS = 10 * 60 * 1000,  /* a start up to so long ago means now */
    FORTNIGHT_HOURS = 14 * 24, /* after which any two patterns have shown all that they do */
};

static const struct span no_window = {NEVER, NEVER};

static int weekday_of(int64_t day)
{
    return (int)((day + FIRST_WEEKDAY) % WEEK_DAYS);
}

/* A bit for each day on which it starts, from Monday. 0 if the list names something else. */
static unsigned days_of(const struct state *state, const ReservationRecord *reservation)
{
    static const struct {
        const char *word;
        unsigned days;
    } words[] = {{"daily", 0177}, {"weekdays", 037}, {"weekends", 0140}, {"mo", 01},  {"tu", 02},
                 {"we", 04},      {"th", 010},       {"fr", 020},        {"sa", 040}, {"su", 0100}};
    unsigned days = 0;

    if (same_ignoring_case(reservation->repeats, "weekly"))
        return 1U << weekday_of(local_ms(state, reservation->start_ms) / DAY_MS);
    EACH_ITEM (item, reservation->repeats) {
        unsigned named = 0;

        ARRAY_EACH (known, words)
            named |= same_ignoring_case(known->word, item.text) ? known->days : 0;
        days = named && days != ~0U ? days | named : ~0U;
    }
    return days == ~0U ? 0 : days;
}

static bool is_hourly(const ReservationRecord *reservation)
{
    return same_ignoring_case(reservation->repeats, "hourly");
}

static int64_t shortest_period_ms(const struct state *state, const ReservationRecord *reservation)
{
    unsigned days = days_of(state, reservation);
    int apart = 1;

    while (days && !((days | days << WEEK_DAYS) >> apart & days))
        apart++;
    return days ? apart * DAY_MS : is_hourly(reservation) ? HOUR_MS : 0;
}

struct outcome settle_windows(const struct state *state, const ReservationRecord *before,
                              ReservationRecord *draft)
{
    int64_t now_ms = state->server->now_ms, period_ms = shortest_period_ms(state, draft);

    if (!before || draft->start_ms != before->start_ms) {
        if (before && before->start_ms <= now_ms)
            return refuse(STATUS__BAD_STATE, "it has begun, so its start cannot change");
        if (draft->start_ms && draft->start_ms < now_ms - LATE_MS)
            return refuse(STATUS__BAD_VALUE, "its start, %s, is in the past",
                          show_utc(draft->start_ms).text);
        draft->start_ms = draft->start_ms ? draft->start_ms : now_ms / 1000 * 1000;
        draft->time_of_day_ms = local_ms(state, draft->start_ms) % DAY_MS;
    }
    if (*draft->repeats && !period_ms)
        return refuse(STATUS__BAD_VALUE,
                      "repeats: \"%.64s\" is not hourly, daily, weekly, weekdays, weekends or days "
                      "like mo,we",
                      draft->repeats);
    if (*draft->repeats && (!draft->duration_s || 1000 * draft->duration_s > period_ms))
        return refuse(STATUS__BAD_VALUE, "it repeats after %s, so its duration can be no more",
                      show_duration(period_ms / 1000).text);
    if (window_after(state, draft, now_ms).start_ms == NEVER)
        return refuse(STATUS__BAD_VALUE, "it would be over already; delete it, or make it longer");
    return done();
}

static int64_t start_after(const struct state *state, const ReservationRecord *reservation,
                           int64_t time_ms)
{
    unsigned days = days_of(state, reservation);

    if (!days)
        return time_ms - (time_ms - reservation->start_ms) % HOUR_MS + HOUR_MS;
    for (int64_t day = local_ms(state, time_ms) / DAY_MS;; day++) {
        int64_t start_ms = utc_ms(state, day * DAY_MS + reservation->time_of_day_ms);

        if (start_ms > time_ms && days >> weekday_of(day) & 1)
            return start_ms;
    }
}

struct span window_after(const struct state *state, const ReservationRecord *reservation,
                         int64_t time_ms)
{
    int64_t start_ms = reservation->start_ms, duration_ms = 1000 * reservation->duration_s;

    if (!duration_ms)
        return (struct span){start_ms, NEVER};
    if (start_ms + duration_ms <= time_ms) {
        if (!*reservation->repeats || time_ms == NEVER)
            return no_window;
        start_ms = start_after(state, reservation, time_ms - duration_ms);
        if (reservation->until_ms && start_ms > reservation->until_ms)
            return no_window;
    }
    return (struct span){start_ms, start_ms + duration_ms};
}

bool leaves_no_gap_for(const struct state *state, const ReservationRecord *reservation,
                       int64_t walltime_s)
{
    if (!*reservation->repeats || reservation->until_ms)
        return !reservation->duration_s;

    struct span window = window_after(state, reservation, 0);

    for (int i = 0; i < WEEK_DAYS && walltime_s; i++) {
        struct span next = window_after(state, reservation, window.end_ms);

        if (next.start_ms - window.end_ms > 1000 * walltime_s)
            return false;
        window = next;
    }
    return true;
}

bool windows_meet(const struct state *state, const ReservationRecord *a, const ReservationRecord *b,
                  int64_t from_ms)
{
    for (int i = 0; i < FORTNIGHT_HOURS && from_ms != NEVER; i++) {
        struct span first = window_after(state, a, from_ms);
        struct span second = window_after(state, b, MAX(first.start_ms, from_ms));

        if (first.start_ms == NEVER || second.start_ms < first.end_ms)
            return first.start_ms != NEVER;
        from_ms = second.start_ms;
    }
    return false;
}
