#include "dialect/slurm/spelling.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/hostlist.h"
#include "base/process.h"

enum {
    MINUTE_S = 60,
    HOUR_S = 3600,
    DAY_S = 86400,
};

struct shown slurm_id(const char *name)
{
    int number = (int)strspn(name, DIGITS);
    int index = name[number] == '[' ? (int)strspn(name + number + 1, DIGITS) : 0;
    struct shown id;

    snprintf(id.text, sizeof id.text, "%.*s%s%.*s", number, name, index ? "_" : "", index,
             index ? name + number + 1 : "");
    return id;
}

char *muster_id(const char *id)
{
    int number = (int)strspn(id, DIGITS);

    if (id[number] != '_')
        return copy_string(id);

    const char *indices = id + number + 1 + (id[number + 1] == '[');

    return format_string("%.*s[%.*s]", number, id, (int)strcspn(indices, "%]"), indices);
}

bool parse_time_limit(const char *text, int64_t *seconds, struct error *error)
{
    static const int64_t units[] = {DAY_S, HOUR_S, MINUTE_S, 1};
    int64_t parts[COUNT(units)];
    bool has_days = text[strspn(text, DIGITS)] == '-';
    size_t count = 0;

    *seconds = 0;
    if (same_ignoring_case(text, "infinite") || same_ignoring_case(text, "unlimited"))
        return true;
    for (const char *c = text;; c++) {
        size_t digits = strspn(c, DIGITS);

        if (digits == 0 || digits > 9 || count == COUNT(units) - !has_days ||
            (c[digits] && c[digits] != (has_days && count == 0 ? '-' : ':')))
            return fail(error, "\"%.32s\" is not MINUTES, H:M:S or DAYS-H:M:S", text);
        parts[count++] = strtoll(c, NULL, 10);
        if (!*(c += digits))
            break;
    }
    for (size_t i = 0; i < count; i++)
        *seconds += parts[i] * units[i + (has_days ? 0 : count == 3 ? 1 : 2)];
    *seconds = (*seconds + MINUTE_S - 1) / MINUTE_S * MINUTE_S;
    return true;
}

bool parse_memory(const char *text, int64_t *bytes, struct error *error)
{
    char *size = format_string("%s%s", text, text[strspn(text, DIGITS)] ? "" : "m");
    bool valid = parse_size(size, bytes, error);

    free(size);
    if (valid)
        *bytes = (*bytes + MIB - 1) / MIB * MIB;
    return valid;
}

/* What follows "now". */
static bool parse_offset(const char *text, time_t *offset)
{
    static const struct {
        const char *name;
        int seconds;
    } units[] = {{"seconds", 1},
                 {"minutes", MINUTE_S},
                 {"hours", HOUR_S},
                 {"days", DAY_S},
                 {"weeks", 7 * DAY_S}};
    char *unit;
    long count = strtol(text, &unit, 10);

    ARRAY_EACH (each, units) {
        if (strchr("+-", *text) && count > -MILLION * 1000 && count < MILLION * 1000 &&
            strncasecmp(each->name, unit, strlen(unit)) == 0) {
            *offset = count * each->seconds;
            return true;
        }
    }
    return false;
}

bool parse_moment(const char *text, bool ahead, int64_t *time_ms, struct error *error)
{
    static const char *const forms[] = {"%FT%T", "%FT%R", "%F",    "%D-%T",    "%D-%R",   "%D",
                                        "%T",    "%R",    "today", "tomorrow", "midnight"};
    time_t now = time(NULL), offset;

    if (strncasecmp(text, "now", 3) == 0 && parse_offset(text + 3, &offset)) {
        *time_ms = 1000 * (now + offset);
        return true;
    }
    ARRAY_EACH (form, forms) {
        struct tm date;

        localtime_r(&now, &date);
        date.tm_hour = date.tm_min = date.tm_sec = 0;

        const char *end = strptime(text, *form, &date);
        bool recurs = list_has("%T,%R,midnight", *form);

        if (!end || *end)
            continue;
        date.tm_isdst = -1;
        date.tm_mday += same(*form, "tomorrow") || (ahead && recurs && mktime(&date) < now);
        *time_ms = 1000 * mktime(&date);
        return true;
    }
    return fail(error, "\"%.32s\" is not like now+1hour, 16:00 or 2030-01-31T16:00", text);
}

bool parse_signal(const char *text, int64_t *signal, struct error *error)
{
    int named = signal_named(text);

    for (*signal = 1; *signal < NSIG; ++*signal)
        if (*signal == named || same(show_integer(*signal).text, text))
            return true;
    return fail(error, "\"%.32s\" is not a signal's name or number", text);
}

bool parse_nice(const char *text, int64_t *priority, struct error *error)
{
    int64_t nice = 100;

    if (*text && !parse_integer(text, INT32_MIN, INT32_MAX, &nice, error))
        return false;
    *priority = MIN(MAX(-nice, -1024), 1023);
    return true;
}

bool parse_dependency(const char *text, struct text *depend, struct error *error)
{
    if (strpbrk(text, "?+") || strstr(text, "singleton") || strstr(text, "aftercorr"))
        return fail(error, "singleton, aftercorr, +MINUTES and ? are not supported; use after, "
                           "afterok, afternotok or afterany");
    for (const char *c = text; *c;) {
        size_t length = strcspn(c, ":,");
        char *part = must(strndup(c, length));
        char *id = muster_id(part);
        bool is_bare = (c == text || c[-1] == ',') && *c >= '0' && *c <= '9';

        text_printf(depend, "%s%s%.1s", is_bare ? "afterany:" : "", id, c + length);
        c += length + (c[length] != '\0');
        free(id);
        free(part);
    }
    return true;
}

bool parse_hosts(const char *text, struct words *names, struct error *error)
{
    struct text expanded = {0};
    bool valid = hostlist_expand(text, &expanded, error);

    EACH_WORD (name, valid ? text_bytes(&expanded) : (struct bytes){0})
        words_add(names, copy_string(name));
    text_free(&expanded);
    return valid;
}

struct shown show_span(int64_t seconds, bool in_full)
{
    int days = (int)(seconds / DAY_S), hours = (int)(seconds / HOUR_S % 24);
    int minutes = (int)(seconds / MINUTE_S % 60), rest = (int)(seconds % 60);
    struct shown span;

    if (days)
        snprintf(span.text, sizeof span.text, "%d-%02d:%02d:%02d", days, hours, minutes, rest);
    else if (hours || in_full)
        snprintf(span.text, sizeof span.text, "%0*d:%02d:%02d", 1 + in_full, hours, minutes, rest);
    else
        snprintf(span.text, sizeof span.text, "%d:%02d", minutes, rest);
    return span;
}

struct shown show_moment(int64_t time_ms)
{
    struct shown moment = {""};
    struct tm date;

    if (localtime_r(&(time_t){time_ms / 1000}, &date))
        strftime(moment.text, sizeof moment.text, "%FT%T", &date);
    return moment;
}

struct shown show_memory(int64_t bytes)
{
    struct shown size;

    if (bytes < GIB || bytes % (GIB / 2))
        snprintf(size.text, sizeof size.text, "%" PRId64 "%s", bytes / MIB, bytes ? "M" : "");
    else
        snprintf(size.text, sizeof size.text, "%" PRId64 "%sG", bytes / GIB,
                 bytes % GIB ? ".50" : "");
    return size;
}
