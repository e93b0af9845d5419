#include "dialect/slurm/display.h"

#include <inttypes.h>

#include "base/clock.h"
#include "dialect/slurm/spelling.h"
#include <stdlib.h>

static int64_t local_day(int64_t time_ms)
{
    struct tm date = {0};

    localtime_r(&(time_t){time_ms / 1000}, &date);
    return (time_ms + 1000 * date.tm_gmtoff) / DAY_MS;
}

static const char *relative_format(int64_t time_ms)
{
    int64_t days = local_day(time_ms) - local_day(wall_ms());

    if (llabs(days) <= 1)
        return (const char *[]){"Ystday %H:%M", "%T", "Tomorr %H:%M"}[days + 1];
    return llabs(days) > 365 ? "%-d %b %Y" : days < 0 || days > 6 ? "%-d %b %H:%M" : "%a %H:%M";
}

void display_moment(struct text *to, int64_t time_ms, const struct display *display)
{
    const char *format = display->time_format;

    if (format && same(format, "relative"))
        format = relative_format(time_ms);
    if (display->is_raw)
        text_printf(to, "%" PRId64, time_ms / 1000);
    else
        text_printf(to, "%s", show_moment(time_ms, format).text);
}

void display_span(struct text *to, int64_t seconds, bool in_full, const struct display *display)
{
    text_printf(to, "%s",
                (display->is_raw ? show_integer(seconds) : show_span(seconds, in_full)).text);
}

void display_size(struct text *to, int64_t bytes, const struct display *display)
{
    text_printf(
        to, "%s",
        (display->is_raw ? show_integer(bytes / MIB) : show_memory(bytes, display->unit)).text);
}
