#include "dialect/slurm/options.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <pthread.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"

enum {
    FIRST_LONG = 256
};

static bool is_ours(const struct options *options, const struct option_row *row)
{
    return !row->commands || list_has(row->commands, options->command);
}

static void take(struct options *options, size_t i, const char *value)
{
    const struct option_row *row = &options->rows[i];

    while (row->same_as && !same(options->rows[i].name, row->same_as))
        i--; /* it comes before its other names */
    if (row->ignored && !options->values[i])
        words_printf(options->warnings, "--%s is ignored: %s", row->name, row->ignored);
    options->values[i] = value ? value : "";
}

/* For getopt_long()'s answer `found`, which is about `word` if that is a long option. */
static void explain_mistake(int found, const char *word, const struct option *longs,
                            struct error *error)
{
    size_t length = strcspn(word, "=");
    int matches = 0;

    for (; starts_with(word, "--") && longs->name; longs++)
        matches += strncmp(longs->name, word + 2, length - 2) == 0;
    if (optopt > 0 && optopt < FIRST_LONG)
        error_set(error, "%s -- '%c'",
                  found == ':' ? "option requires an argument" : "invalid option", optopt);
    else if (optopt)
        error_set(error, "option '%.*s' %s argument", (int)length, word,
                  found == ':' ? "requires an" : "doesn't allow an");
    else
        error_set(error, matches ? "option '%.64s' is ambiguous" : "unrecognized option '%.64s'",
                  word);
    error_set(error, "%s; --help lists the options that muster has", error->text);
}

static char **read_with_getopt(struct options *options, int argc, char **argv, const char *letters,
                               const struct option *longs, struct error *error)
{
    optind = 0;
    for (int found; (found = getopt_long(argc, argv, letters, longs, NULL)) != -1;) {
        if (found == '?' || found == ':') {
            explain_mistake(found, argv[optind - 1], longs, error);
            return NULL;
        }
        for (size_t i = 0; i < options->count; i++)
            if (found == FIRST_LONG + (int)i ||
                (found == options->rows[i].letter && is_ours(options, &options->rows[i])))
                take(options, i, optarg);
    }
    return argv + optind;
}

char **options_read(struct options *options, int argc, char **argv, bool in_order,
                    struct error *error)
{
    static pthread_mutex_t getopt_lock = PTHREAD_MUTEX_INITIALIZER; /* its state is global */
    struct option longs[MAX_OPTIONS + 1] = {0};
    struct text letters = {0};
    size_t count = 0;

    assert(options->count <= MAX_OPTIONS);
    text_printf(&letters, "%s:", in_order ? "+" : "");
    for (size_t i = 0; i < options->count; i++) {
        const struct option_row *row = &options->rows[i];

        if (is_ours(options, row))
            longs[count++] = (struct option){row->name, row->argument, NULL, FIRST_LONG + (int)i};
        if (is_ours(options, row) && row->letter)
            text_printf(&letters, "%c%.*s", row->letter, row->argument, "::");
    }
    pthread_mutex_lock(&getopt_lock);

    char **operands = read_with_getopt(options, argc, argv, letters.data, longs, error);

    pthread_mutex_unlock(&getopt_lock);
    text_free(&letters);
    return operands;
}

void options_read_environment(struct options *options, const struct submitter *submitter)
{
    for (size_t i = 0; i < options->count; i++) {
        const struct option_row *row = &options->rows[i];
        char *name = format_string("%s_%s", options->command,
                                   same(row->name, "time") ? "timelimit" : row->name);

        for (char *c = name; *c; c++)
            *c = *c == '-' ? '_' : (char)toupper(*c);

        const char *value = submitter_variable(submitter, name);

        if (value && row->argument == VALUE && is_ours(options, row))
            take(options, i, value);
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

bool given_count(const struct options *options, const char *name, int64_t *count,
                 struct error *error)
{
    const char *text = given(options, name);

    *count = 0;
    return !text || parse_integer(text, 1, MAX_CPUS, count, error) ||
           fail(error, "--%s: %s", name, error->text);
}

bool passes(const struct options *options, const char *name, const char *value)
{
    const char *list = given(options, name);

    EACH_ITEM (item, list ? list : "")
        if (same_ignoring_case(item.text, value))
            return true;
    return !list;
}
