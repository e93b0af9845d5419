#include "dialect/slurm/options.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/slurm/slurm.h"

enum {
    FIRST_LONG = 256
};

static bool is_ours(const struct option_row *row)
{
    return !row->commands || list_has(row->commands, program_invocation_short_name);
}

static void take(struct options *options, size_t i, const char *value)
{
    const struct option_row *row = &options->rows[i];

    while (row->same_as && !same(options->rows[i].name, row->same_as))
        i--; /* it comes before its other names */
    if (row->ignored && !options->values[i])
        complain("warning: --%s is ignored: %s", row->name, row->ignored);
    options->values[i] = value ? value : "";
}

char **options_read(struct options *options, int argc, char **argv, bool in_order)
{
    struct option longs[MAX_OPTIONS + 1] = {0};
    struct text letters = {0};
    size_t count = 0;

    assert(options->count <= MAX_OPTIONS);
    text_printf(&letters, "%s", in_order ? "+" : "");
    for (size_t i = 0; i < options->count; i++) {
        const struct option_row *row = &options->rows[i];

        if (is_ours(row))
            longs[count++] = (struct option){row->name, row->argument, NULL, FIRST_LONG + (int)i};
        if (is_ours(row) && row->letter)
            text_printf(&letters, "%c%.*s", row->letter, row->argument, "::");
    }
    optind = 0;
    for (int found; (found = getopt_long(argc, argv, text_string(&letters), longs, NULL)) != -1;) {
        if (found == '?')
            fatal(EXIT_BAD_OPTION, "--help lists the options that muster has");
        for (size_t i = 0; i < options->count; i++)
            if (found == FIRST_LONG + (int)i ||
                (found == options->rows[i].letter && is_ours(&options->rows[i])))
                take(options, i, optarg);
    }
    text_free(&letters);
    return argv + optind;
}

void options_read_environment(struct options *options, const char *prefix)
{
    for (size_t i = 0; i < options->count; i++) {
        const struct option_row *row = &options->rows[i];
        char *name =
            format_string("%s_%s", prefix, same(row->name, "time") ? "timelimit" : row->name);

        for (char *c = name; *c; c++)
            *c = *c == '-' ? '_' : (char)toupper(*c);
        if (row->argument == VALUE && is_ours(row) && getenv(name))
            take(options, i, getenv(name));
        free(name);
    }
}

const char *given(const struct options *options, const char *name)
{
    for (size_t i = 0; i < options->count; i++)
        if (same(options->rows[i].name, name))
            return options->values[i];
    return NULL;
}

const char *given_or(const struct options *options, const char *name, const char *otherwise)
{
    const char *value = given(options, name);

    return value ? value : otherwise;
}

void give(struct options *options, const char *name, const char *value)
{
    for (size_t i = 0; i < options->count; i++)
        if (same(options->rows[i].name, name) && !options->values[i])
            options->values[i] = value;
}

int64_t given_count(const struct options *options, const char *name)
{
    const char *text = given(options, name);
    struct error error;
    int64_t count = 0;

    if (text && !parse_integer(text, 1, MAX_CPUS, &count, &error))
        fatal(EXIT_BAD_OPTION, "--%s: %s", name, error.text);
    return count;
}

bool passes(const struct options *options, const char *name, const char *value)
{
    const char *list = given(options, name);

    EACH_ITEM (item, list ? list : "")
        if (same_ignoring_case(item.text, value))
            return true;
    return !list;
}
