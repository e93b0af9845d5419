#include "base/units.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/alloc.h"
#include "base/text.h"

#define ALPHANUMERICS DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* Numbers are capped here as they are read, which is above every limit. */
#define HUGE_NUMBER (INT64_C(1) << 56)

static const char *const size_units[][3] = {
    {"b", "", ""},      {"kb", "k", "kib"}, {"mb", "m", "mib"},
    {"gb", "g", "gib"}, {"tb", "t", "tib"}, {"pb", "p", "pib"},
};

static bool read_digits(const char **cursor, int64_t *value)
{
    size_t count = strspn(*cursor, DIGITS);

    *value = 0;
    for (size_t i = 0; i < count; i++, ++*cursor) {
        *value = *value * 10 + (**cursor - '0');
        if (*value > HUGE_NUMBER)
            *value = HUGE_NUMBER;
    }
    return count > 0;
}

/* Reads ".25" as 250, if it is there. */
static int64_t read_thousandths(const char **cursor)
{
    int64_t value = 0;

    if (**cursor != '.' || strspn(*cursor + 1, DIGITS) == 0)
        return 0;
    ++*cursor;
    for (int64_t scale = 100; **cursor >= '0' && **cursor <= '9'; ++*cursor, scale /= 10)
        value += scale * (**cursor - '0');
    return value;
}

bool parse_integer(const char *text, int64_t min, int64_t max, int64_t *value, struct error *error)
{
    const char *cursor = text + (*text == '-' || *text == '+');
    int64_t number;
    bool whole = read_digits(&cursor, &number) && !*cursor && number < HUGE_NUMBER;

    if (*text == '-')
        number = -number;
    if (!whole || number < min || number > max)
        return fail(error, "\"%.64s\" is not a whole number from %" PRId64 " to %" PRId64, text,
                    min, max);
    *value = number;
    return true;
}

bool parse_boolean(const char *text, int64_t *value, struct error *error)
{
    static const char *const words[] = {"false", "true", "f", "t", "no", "yes", "n", "y", "0", "1"};

    for (size_t i = 0; i < COUNT(words); i++) {
        if (same_ignoring_case(text, words[i])) {
            *value = (int64_t)(i % 2);
            return true;
        }
    }
    return fail(error, "\"%.64s\" is neither true nor false", text);
}

bool parse_decimal(const char *text, int64_t *millionths, struct error *error)
{
    const char *cursor = text;
    int64_t whole;
    int64_t fraction = 0;
    bool has_digits = read_digits(&cursor, &whole);

    if (*cursor == '.') {
        cursor++;
        for (int64_t scale = MILLION / 10; scale && *cursor >= '0' && *cursor <= '9'; scale /= 10) {
            fraction += scale * (*cursor++ - '0');
            has_digits = true;
        }
    }
    if (!has_digits || *cursor || whole > 100 * MILLION)
        return fail(error,
                    "\"%.64s\" is not a number like 2 or 0.25, up to 100000000 and with at most "
                    "six places",
                    text);
    *millionths = whole * MILLION + fraction;
    return true;
}

static int64_t size_unit(const char *suffix)
{
    for (size_t power = 0; power < COUNT(size_units); power++)
        ARRAY_EACH (spelling, size_units[power])
            if (same_ignoring_case(suffix, *spelling))
                return INT64_C(1) << (10 * power);
    return 0;
}

bool parse_size(const char *text, int64_t *bytes, struct error *error)
{
    const char *cursor = text;
    int64_t whole;
    bool has_digits = read_digits(&cursor, &whole);
    int64_t thousandths = read_thousandths(&cursor);
    int64_t unit = size_unit(cursor + strspn(cursor, " "));

    if (!has_digits || !unit || (thousandths && unit == 1))
        return fail(error, "\"%.64s\" is not a size; write it like 500mb or 4gb", text);
    if (whole > MAX_SIZE_BYTES / unit || whole * unit + thousandths * unit / 1000 > MAX_SIZE_BYTES)
        return fail(error, "%.64s is over the limit of %s", text, show_size(MAX_SIZE_BYTES).text);
    *bytes = whole * unit + thousandths * unit / 1000;
    return true;
}

bool parse_duration(const char *text, int64_t *seconds, struct error *error)
{
    const char *cursor = text;
    int64_t total = 0;
    int64_t part;

    for (int parts = 1; read_digits(&cursor, &part); parts++, cursor++) {
        total = total * 60 + part;
        if (total > MAX_DURATION_S)
            return fail(error, "%.64s is over the limit of 100 years", text);
        if (*cursor == ':' && parts < 3)
            continue;
        total += read_thousandths(&cursor) >= 500;
        if (*cursor)
            break;
        *seconds = total;
        return true;
    }
    return fail(error, "\"%.64s\" is not a time; write HH:MM:SS, MM:SS or seconds", text);
}

bool read_duration_with_unit(const char *text, int64_t *seconds)
{
    static const int64_t lengths_s[] = {1, 60, 3600, 86400, 604800};
    static const char units[] = "smhdw";
    size_t digits = strspn(text, DIGITS);
    const char *unit = text + digits + strspn(text + digits, " ");
    const char *found =
        digits > 0 && digits < 10 && strlen(unit) == 1 ? strchr(units, *unit | ' ') : NULL;

    if (found)
        *seconds = strtoll(text, NULL, 10) * lengths_s[found - units];
    return found;
}

bool check_name(const char *name, struct error *error)
{
    size_t length = strlen(name);

    if (length > MAX_NAME_LENGTH || strspn(name, ALPHANUMERICS) == 0 ||
        strspn(name, ALPHANUMERICS "-_.") < length)
        return fail(error,
                    "\"%.80s\" is not a name; use a letter or digit, then up to %d letters, "
                    "digits, '-', '_' or '.'",
                    name, MAX_NAME_LENGTH - 1);
    return true;
}

struct shown show_integer(int64_t number)
{
    struct shown shown;

    snprintf(shown.text, sizeof shown.text, "%" PRId64, number);
    return shown;
}

struct shown show_decimal(int64_t millionths)
{
    struct shown shown;
    int64_t fraction = imaxabs(millionths % MILLION);
    int places = 6;

    for (; places > 0 && fraction % 10 == 0; places--)
        fraction /= 10;
    snprintf(shown.text, sizeof shown.text, "%" PRId64 "%s%.*d", millionths / MILLION,
             places ? "." : "", places, (int)fraction);
    return shown;
}

struct shown show_size(int64_t bytes)
{
    struct shown shown;
    size_t power = bytes == 0;

    for (; bytes && bytes % KIB == 0 && power + 1 < COUNT(size_units); power++)
        bytes /= KIB;
    snprintf(shown.text, sizeof shown.text, "%" PRId64 "%s", bytes, size_units[power][0]);
    return shown;
}

struct shown show_duration(int64_t seconds)
{
    struct shown shown;

    snprintf(shown.text, sizeof shown.text, "%02" PRId64 ":%02d:%02d", seconds / 3600,
             (int)(seconds / 60 % 60), (int)(seconds % 60));
    return shown;
}

struct shown show_utc(int64_t time_ms)
{
    struct shown shown = {"never"};
    time_t seconds = time_ms / 1000;
    struct tm utc;

    if (gmtime_r(&seconds, &utc))
        strftime(shown.text, sizeof shown.text, "%F %T UTC", &utc);
    return shown;
}

const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}
