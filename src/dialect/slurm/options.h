/* options.h - a command's options as a table, and their values by name. */
#pragma once

#include <getopt.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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
    const char *values[MAX_OPTIONS];
};

#define OPTIONS(rows) ((struct options){rows, sizeof(rows) / sizeof *(rows)})

/* A later value replaces an earlier one. Returns the operands; if `in_order`, the first of them
 * ends the options. Exits on an option that is not in the table. */
char **options_read(struct options *options, int argc, char **argv, bool in_order);

/* From variables such as SBATCH_JOB_NAME, for the options that take values. */
void options_read_environment(struct options *options, const char *prefix);

/* NULL if it was not given, and "" for a flag that was. */
const char *given(const struct options *options, const char *name);
const char *given_or(const struct options *options, const char *name, const char *otherwise);

/* Gives the option that value, unless it has one. */
void give(struct options *options, const char *name, const char *value);

/* 0 if it was not given. Exits unless it is positive. */
int64_t given_count(const struct options *options, const char *name);

/* Whether the option was not given, or `value` is in its list. Letter case does not count. */
bool passes(const struct options *options, const char *name, const char *value);
