/* options.h - a command's options as a table, and their values by name. */
#pragma once

#include <getopt.h>

#include "base/words.h"
#include "dialect/submitter.h"

enum {
    MAX_OPTIONS = 96
};

struct option_row {
    const char *name;
    char letter;
    int argument;         /* as getopt_long() has it */
    const char *commands; /* those that have it, joined by commas; NULL for all */
    const char *ignored;  /* if it has no effect, why not */
    const char *same_as;  /* the option that this is another name for */
};

#define FLAG no_argument
#define VALUE required_argument

/* Its values are borrowed from what it has read. */
struct options {
    const struct option_row *rows;
    size_t count;
    const char *command;    /* "sbatch" */
    struct words *warnings; /* of whatever reads it, or makes a job of it */
    const char *values[MAX_OPTIONS];
};

/* A later value replaces an earlier one. Returns the operands, or NULL on a mistake. If `in_order`,
 * the first operand ends the options. */
char **options_read(struct options *options, int argc, char **argv, bool in_order,
                    struct error *error);

/* From variables such as SBATCH_JOB_NAME, for the options that take values. */
void options_read_environment(struct options *options, const struct submitter *submitter);

/* NULL if it was not given, and "" for a flag that was. */
const char *given(const struct options *options, const char *name);
const char *given_or(const struct options *options, const char *name, const char *otherwise);

/* Gives the option that value, unless it has one. */
void give(struct options *options, const char *name, const char *value);

/* Sets *count to 0 if it was not given. Fails unless it is positive. */
bool given_count(const struct options *options, const char *name, int64_t *count,
                 struct error *error);

/* Whether the option was not given, or `value` is in its list. Letter case does not count. */
bool passes(const struct options *options, const char *name, const char *value);
