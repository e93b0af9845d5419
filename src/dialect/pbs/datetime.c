#include "dialect/pbs/datetime.h"

#include <string.h>

#include "base/text.h"

static int pair(const char *digits)
{
    return 10 * (digits[0] - '0') + digits[1] - '0';
}

/* Returns -1 for a day that its month does not have. */
static time_t time_of(struct tm fields)
{
    int day = fields.tm_mday;

    fields.tm_isdst = -1;

    time_t result = mktime(&fields);

    return fields.tm_mday == day ? result : -1;
}

static time_t next_such(struct tm fields, size_t length, time_t now)
{
    time_t result = time_of(fields);

    /* The 29th of February comes within eight years. */
    for (int tries = 0; length < 10 && result < now && tries < 8; tries++) {
        if (length == 4) {
            struct tm noon = {
                0, 0, 12, fields.tm_mday + 1, fields.tm_mon, fields.tm_year, .tm_isdst = -1};

            mktime(&noon);
            fields = (struct tm){fields.tm_sec, fields.tm_min, fields.tm_hour,
                                 noon.tm_mday,  noon.tm_mon,   noon.tm_year};
        }
        fields.tm_mon += length == 6;
        fields.tm_year += length == 8;
        result = time_of(fields);
    }
    return result;
}

bool parse_datetime(const char *text, time_t now, time_t *result, struct error *error)
{
    size_t length = strspn(text, DIGITS);
    const char *end = text + length;
    bool has_seconds = *end == '.' && strspn(end + 1, DIGITS) == 2 && !end[3];
    struct tm fields;

    if (length < 4 || length > 12 || length % 2 || (*end && !has_seconds) ||
        !localtime_r(&now, &fields))
        return fail(error, "\"%.32s\" is not a time like 1830, 12241830 or 203012241830.00", text);
    fields.tm_sec = has_seconds ? pair(end + 1) : 0;
    fields.tm_min = pair(end - 2);
    fields.tm_hour = pair(end - 4);
    fields.tm_mday = length >= 6 ? pair(end - 6) : fields.tm_mday;
    fields.tm_mon = length >= 8 ? pair(end - 8) - 1 : fields.tm_mon;
    if (length >= 10)
        fields.tm_year = (length == 12 ? 100 * pair(text) - 1900 : 100) + pair(end - 10);
    if (fields.tm_sec > 59 || fields.tm_min > 59 || fields.tm_hour > 23 || fields.tm_mon < 0 ||
        fields.tm_mon > 11 || (*result = next_such(fields, length, now)) < 0)
        return fail(error, "there is no such time as %.32s; write [[[[CC]YY]MM]DD]hhmm[.SS]", text);
    return true;
}
