#include "head/time_zone.h"

#include <time.h>

#include "base/alloc.h"
#include "model/reservations/calendar.h"

enum {
    YEARS = 5,
    WEEK_S = 7 * 24 * 3600, /* no offset lasts less */
    YEAR_WEEKS = 53,
};

static int64_t offset_s(time_t time)
{
    struct tm local;

    return localtime_r(&time, &local)->tm_gmtoff;
}

/* The first second after `before` that has the offset of `after`. */
static time_t find_change(time_t before, time_t after)
{
    while (after - before > 1) {
        time_t middle = before + (after - before) / 2;

        *(offset_s(middle) == offset_s(after) ? &after : &before) = middle;
    }
    return after;
}

Calendar *local_calendar(int64_t now_ms)
{
    Calendar *calendar = WIRE_NEW(calendar);
    struct tm today;

    gmtime_r(&(time_t){now_ms / 1000}, &today);

    time_t time = timegm(&(struct tm){.tm_year = today.tm_year, .tm_mday = 1});

    tzset();
    APPEND(calendar->offsets_s, calendar->n_offsets_s, offset_s(time));
    for (int week = 0; week < YEARS * YEAR_WEEKS && calendar->n_changes_ms < MAX_CLOCK_CHANGES;
         week++, time += WEEK_S) {
        if (offset_s(time) != offset_s(time + WEEK_S)) {
            APPEND(calendar->changes_ms, calendar->n_changes_ms,
                   1000 * find_change(time, time + WEEK_S));
            APPEND(calendar->offsets_s, calendar->n_offsets_s, offset_s(time + WEEK_S));
        }
    }
    return calendar;
}
