#include "dialect/slurm/spelling.h"

#include <ctype.h>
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
    LEAST_PRIORITY = -1024,
    MOST_PRIORITY = 1023,
};

struct shown slurm_id(const char *name)
{
    int number = (int)strspn(name, DIGITS);
    int index =
        name[number] == '[' || name[number] == '_' ? (int)strspn(name + number + 1, DIGITS) : 0;
    struct shown id;

    snprintf(id.text, sizeof id.text, "%.*s%s%.*s", number, name, index ? "_" : "", index,
             index ? name + number + 1 : "");
    return id;
}

char *muster_id(const char *id)
{
    int number = (int)strspn(id, DIGITS);

    if (number == 0 || id[number] != '_')
        return copy_string(id);

    const char *indices = id + number + 1 + (id[number + 1] == '[' || same(id + number, "_*"));

    return format_string("%.*s[%.*s]", number, id, (int)strcspn(indices, "%]"), indices);
}

bool parse_time_limit(const char *text, int64_t *seconds, struct error *error)
{
    static const int64_t units[] = {DAY_S, HOUR_S, MINUTE_S, 1};
    int64_t parts[COUNT(units)];
    bool has_days = text[strspn(text, DIGITS)] == '-';
    size_t count = 0;

    *seconds = 0;
    if (same_ignoring_case(text, "infinite") || same_ignoring_case(text, "unlimited") ||
        same(text, "-1"))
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

bool parse_count(const char *text, int64_t least, int64_t *count, struct error *error)
{
    size_t digits = strspn(text, DIGITS);

    if (digits == 0 || digits > 4 || !same_ignoring_case(text + digits, "k"))
        return parse_integer(text, least, MAX_CPUS, count, error);
    return parse_integer(show_integer(KIB * strtoll(text, NULL, 10)).text, least, MAX_CPUS, count,
                         error);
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

/* If a part of a moment in one of those forms begins the text, fills in what it says, and returns
 * where the next part begins. */
static const char *read_part(const char *text, const char *forms, struct tm *date)
{
    EACH_ITEM (form, forms) {
        char *hour = form.text;
        struct tm read = *date;
        const char *end = strptime(text, strsep(&hour, "="), &read);

        if (end && strchr(" -T", *end)) {
            *date = read;
            date->tm_mday += same(form.text, "tomorrow");
            date->tm_hour = hour ? (int)strtol(hour, NULL, 10) : date->tm_hour;
            return end + (*end && end[1]);
        }
    }
    return NULL;
}

bool parse_moment(const char *text, bool ahead, int64_t *time_ms, struct error *error)
{
    static const char days[] = "%F,%D,%m/%d,%m.%d.%y,%m.%d,%m%d%y,%m%d,today,tomorrow";
    static const char times[] =
        "%I:%M:%S%p,%I:%M%p,%T,%R,midnight=0,elevenses=11,noon=12,fika=15,teatime=16";
    time_t now = time(NULL), offset;
    struct tm date;

    if (strncasecmp(text, "now", 3) == 0 && parse_offset(text + 3, &offset)) {
        *time_ms = 1000 * (now + offset);
        return true;
    }
    localtime_r(&now, &date);
    date.tm_hour = date.tm_min = date.tm_sec = 0;

    const char *after_time = read_part(text, times, &date);
    const char *after_day = read_part(after_time ? after_time : text, days, &date);
    const char *rest = after_day ? after_day : after_time;

    if (after_day && !after_time && *rest)
        rest = read_part(rest, strchr(rest, ':') || !isdigit(*rest) ? times : "%H", &date);
    if (!rest || *rest)
        return fail(error, "\"%.32s\" is not like now+1hour, 16:00 or 2030-01-31T16:00", text);
    date.tm_isdst = -1;

    struct tm same_day = date;

    date.tm_mday += ahead && !after_day && mktime(&same_day) < now;
    *time_ms = 1000 * mktime(&date);
    return true;
}

bool parse_signal(const char *text, int64_t *signal, struct error *error)
{
    int named = signal_named(text);

    for (*signal = 1; *signal < NSIG; ++*signal)
        if (*signal == named || same(show_integer(*signal).text, text))
            return true;
    return fail(error, "\"%.32s\" is not a signal's name or number", text);
}

bool parse_nice(const char *text, int64_t *nice, int64_t *priority, struct error *error)
{
    *nice = 100;
    if (*text && !parse_integer(text, -INT32_MAX, INT32_MAX, nice, error))
        return false;
    *priority = MIN(MAX(-*nice, LEAST_PRIORITY), MOST_PRIORITY);
    return true;
}

bool parse_priority(const char *text, int64_t *priority, struct error *error)
{
    int64_t theirs = UINT32_MAX;

    if (!same_ignoring_case(text, "top") && !parse_integer(text, 0, UINT32_MAX, &theirs, error))
        return false;
    *priority = MIN(MAX(theirs - PRIORITY_OFFSET, LEAST_PRIORITY), MOST_PRIORITY);
    return true;
}

char *muster_dependency(const char *text)
{
    struct text depend = {0};

    for (const char *c = same(text, "0") ? "" : text; *c;) {
        size_t length = strcspn(c, ":,?+");
        char *part = must(strndup(c, length));
        char *id = muster_id(same_ignoring_case(part, "afterburstbuffer") ? "afterany" : part);
        bool is_bare = (c == text || strchr(",?", c[-1])) && *c >= '0' && *c <= '9';

        text_printf(&depend, "%s%s%.1s", is_bare ? "afterany:" : "", id, c + length);
        c += length + (c[length] != '\0');
        free(id);
        free(part);
    }
    return text_take(&depend);
}

char *slurm_dependency(const char *depend, const char *note)
{
    struct text text = {0};

    for (const char *c = depend; *c;) {
        size_t length = strcspn(c, ",?");
        size_t kind = strcspn(c, ":,?");
        const char *id = c + kind + 1;
        const char *delay = memchr(c, '+', length);

        text_add(&text, c, kind);
        if (kind < length)
            text_printf(&text, ":%s%s", slurm_id(id).text,
                        starts_with(id + strspn(id, DIGITS), "[]") ? "_*" : "");
        if (delay)
            text_add(&text, delay, (size_t)(c + length - delay));
        text_printf(&text, "%s%.1s", note, c + length);
        c += length + (c[length] != '\0');
    }
    return text_take(&text);
}

struct shown mail_points_of(const char *types, struct text *unknown)
{
    static const char *const points[][2] = {{"NONE", ""},  {"BEGIN", "b"}, {"END", "e"},
                                            {"FAIL", "f"}, {"ALL", "bef"}, {"ARRAY_TASKS", "j"}};
    struct shown letters = {""};

    EACH_ITEM (type, types) {
        size_t i = 0;

        while (i < COUNT(points) && !same_ignoring_case(points[i][0], type.text))
            i++;
        if (i == COUNT(points))
            text_printf(unknown, "%s%s", unknown->size ? "," : "", type.text);
        for (const char *c = i < COUNT(points) ? points[i][1] : ""; *c; c++)
            if (!strchr(letters.text, *c))
                letters.text[strlen(letters.text)] = *c;
    }
    return *letters.text ? letters : (struct shown){"n"};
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

struct shown show_moment(int64_t time_ms, const char *format)
{
    struct shown moment = {""};
    struct tm date;

    if (localtime_r(&(time_t){time_ms / 1000}, &date))
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
        strftime(moment.text, sizeof moment.text, format ? format : "%FT%T", &date);
#pragma GCC diagnostic pop
    return moment;
}

struct shown show_memory(int64_t bytes, char unit)
{
    static const char units[] = "KMGTP";
    double amount = (double)bytes / KIB;
    struct shown size = {"0"};
    size_t i = 0;

    /* Left to itself, it goes on to the next unit while that needs no more than a half. */
    for (; units[i + 1] && (unit ? units[i] != unit
                                 : i == 0 || (amount >= KIB && (int64_t)amount % (KIB / 2) == 0));
         i++)
        amount /= KIB;
    if (bytes)
        snprintf(size.text, sizeof size.text, "%.*f%c", amount == (double)(int64_t)amount ? 0 : 2,
                 amount, units[i]);
    return size;
}

char *in_slurms_words(const char *message)
{
    static const char *const words[][2] = {{"queue", "partition"},
                                           {"queues", "partitions"},
                                           {"ncpus", "CPUs"},
                                           {"ngpus", "GPUs"},
                                           {"mem", "memory"},
                                           {"gpu_type", "type of GPU"},
                                           {"chunk", "node of the job"},
                                           {"chunks", "nodes"},
                                           {"nodect", "nodes"},
                                           {"walltime", "time limit"},
                                           {"resources_max", "maximum"},
                                           {"resources_min", "minimum"}};
    struct text text = {0};

    while (*message) {
        size_t length = MAX(strcspn(message, " ,;()"), 1);
        const char *word = NULL;

        ARRAY_EACH (pair, words)
            if (strlen((*pair)[0]) == length && starts_with(message, (*pair)[0]))
                word = (*pair)[1];
        text_add(&text, word ? word : message, word ? strlen(word) : length);
        message += length;
    }
    return text.size ? text_take(&text) : copy_string("");
}
