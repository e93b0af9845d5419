#include "base/hostlist.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/units.h"

#define DIGITS "0123456789"

enum {
    MAX_DIGITS = 9
};

struct expansion {
    struct text *names;
    size_t count;
    char name[MAX_NAME_LENGTH + 1];
    struct error *error;
};

static bool expand(struct expansion *expansion, size_t length, const char *pattern,
                   const char *end);

static bool read_number(const char **cursor, long *number)
{
    size_t digits = strspn(*cursor, DIGITS);

    *number = strtol(*cursor, NULL, 10);
    *cursor += digits;
    return digits > 0 && digits <= MAX_DIGITS;
}

/* `ranges` follows a '['. Each of its numbers goes after the first `length` bytes of the name. */
static bool expand_ranges(struct expansion *expansion, size_t length, const char *ranges,
                          const char *end)
{
    const char *close = memchr(ranges, ']', (size_t)(end - ranges));

    for (const char *cursor = ranges; close && cursor <= close; cursor++) {
        int width = (int)strspn(cursor, DIGITS);
        long first, last;
        bool valid = read_number(&cursor, &first);

        last = first;
        if (valid && *cursor == '-' && ++cursor)
            valid = read_number(&cursor, &last);
        if (!valid || last < first || (*cursor != ',' && cursor != close))
            break;
        for (long number = first; number <= last; number++) {
            int added = snprintf(expansion->name + length, sizeof expansion->name - length, "%0*ld",
                                 width, number);

            if (!expand(expansion, length + (size_t)added, close + 1, end))
                return false;
        }
        if (cursor == close)
            return true;
    }
    return fail(expansion->error, "\"[%.40s\" is not a range; write it like n[001-200,250]",
                ranges);
}

static bool expand(struct expansion *expansion, size_t length, const char *pattern, const char *end)
{
    for (; pattern < end && *pattern != '[' && length < sizeof expansion->name; pattern++)
        expansion->name[length++] = *pattern;
    if (length >= sizeof expansion->name)
        return fail(expansion->error, "a name is longer than %d characters", MAX_NAME_LENGTH);
    if (pattern < end)
        return expand_ranges(expansion, length, pattern + 1, end);
    if (++expansion->count > MAX_HOSTS)
        return fail(expansion->error, "that is more than %d names", MAX_HOSTS);
    expansion->name[length] = '\0';
    text_add(expansion->names, expansion->name, length + 1);
    return check_name(expansion->name, expansion->error);
}

bool hostlist_expand(const char *list, struct text *names, struct error *error)
{
    struct expansion expansion = {names, .error = error};

    for (const char *end = list;; list = ++end) {
        list += strspn(list, " ");
        for (bool in_range = false; *end && (in_range || *end != ','); end++)
            in_range = *end == '[' || (in_range && *end != ']');
        if (!expand(&expansion, 0, list, end))
            return false;
        if (!*end)
            return true;
    }
}
