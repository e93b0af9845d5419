#include "base/hostlist.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/list.h"
#include "base/units.h"
#include "base/words.h"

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

static size_t stem_length(const char *name)
{
    size_t length = strlen(name);

    while (length > 0 && name[length - 1] >= '0' && name[length - 1] <= '9')
        length--;
    return length;
}

static bool share_stem(const char *a, const char *b)
{
    size_t stem = stem_length(a);

    return a[stem] && stem == stem_length(b) && b[stem] && memcmp(a, b, stem) == 0;
}

/* Whether `next` is `steps` after `first`, as a range from `first` would spell it. */
static bool follows(const char *first, size_t steps, const char *next)
{
    char expected[64];

    snprintf(expected, sizeof expected, "%0*llu", (int)strlen(first),
             strtoull(first, NULL, 10) + steps);
    return same(expected, next);
}

void hostlist_compress(struct text *list, char *const *names, size_t count)
{
    for (size_t begin = 0, end; begin < count; begin = end) {
        size_t stem = stem_length(names[begin]);

        for (end = begin + 1; end < count && share_stem(names[begin], names[end]);)
            end++;
        if (end == begin + 1) {
            text_printf(list, "%s%s", begin ? "," : "", names[begin]);
            continue;
        }
        text_printf(list, "%s%.*s", begin ? "," : "", (int)stem, names[begin]);
        for (size_t first = begin, last; first < end; first = last + 1) {
            for (last = first; last + 1 < end && follows(names[first] + stem, last + 1 - first,
                                                         names[last + 1] + stem);)
                last++;
            text_printf(list, "%c%s", first == begin ? '[' : ',', names[first] + stem);
            if (last > first)
                text_printf(list, "-%s", names[last] + stem);
        }
        text_printf(list, "]");
    }
}

static char *with_commas(const char *list)
{
    struct text names = {0};
    struct error unused;

    hostlist_expand(list, &names, &unused);
    for (size_t i = 0; i + 1 < names.size; i++)
        if (!names.data[i])
            names.data[i] = ',';
    return text_take(&names);
}

char *hostlist_change(const char *list, const char *change, bool adds)
{
    char *given = with_commas(list), *others = with_commas(change);
    char *before = list_with("", given);
    char *after = (adds ? list_with : list_without)(before, others);
    struct words names = {0};
    struct text result = {0};

    EACH_ITEM (name, after)
        words_add(&names, copy_string(name.text));
    hostlist_compress(&result, names.all, names.count);
    words_free(&names);
    free(given);
    free(others);
    free(before);
    free(after);
    return text_take(&result);
}
