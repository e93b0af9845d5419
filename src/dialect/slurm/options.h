/* options.h - a command's options as a table, and their values by name. The table also makes the
 * command's help, and the page of differences. */
#pragma once

#include "base/error.h"
#include "base/words.h"
#include "dialect/submitter.h"

enum {
    MAX_OPTIONS = 160
};

enum support {
    WORKS,   /* as Slurm's manual says */
    DIFFERS, /* it works in part, and whatever reads it warns of the rest */
    IGNORED, /* with a warning */
    REFUSED,
    ALIAS, /* of the row before it */
};

struct option_row {
    const char *name;
    char letter;
    const char *value; /* what it takes, in the help's words: NULL, "N", or if optional "[=N]" */
    enum support support;
    const char *text;     /* what it does, or why it does not */
    const char *variable; /* that gives it too, after the command's prefix unless it has its own */
    const char *commands; /* those that have it, joined by commas; NULL for all */
    const char *echo;     /* a variable that tells the job its value */
    const char *heading;  /* in the help, over this row and those after it */
};

struct option_table {
    const struct option_row *rows;
    size_t count;
    bool joins_lists; /* an option for a list that is given again adds to it */
};

/* Rows that every command has. */
/* clang-format off */
#define COMMON_ROWS \
    {"clusters", 'M', "NAME", DIFFERS, "only this cluster's own name, or all", "CLUSTERS,SLURM_CLUSTERS"}, \
    {"cluster", 0, "NAME", ALIAS}, \
    {"usage", 0, NULL, WORKS, "only name the options"}, \
    {"version", 'V', NULL, WORKS, "print the version"}

/* And those of the commands that only show things. */
#define ONE_CLUSTER "changes nothing, since there is one cluster"
#define NOTHING_HIDDEN "changes nothing, since no partition is hidden"
#define LISTING_ROWS \
    {"local", 0, NULL, WORKS, ONE_CLUSTER, "LOCAL"}, \
    {"federation", 0, NULL, WORKS, ONE_CLUSTER, "FEDERATION"}, \
    {"verbose", 'v', NULL, IGNORED, "there is no more to tell"}, \
    COMMON_ROWS
#define JSON_ROWS \
    {"json", 0, NULL, WORKS, "print JSON"}, \
    {"yaml", 0, NULL, WORKS, "the same, which is YAML too"}
/* clang-format on */

/* What reading options, or making a job of them, has to say. Starts out zeroed. */
struct findings {
    struct words warnings, mistakes;
    struct words joined_lists;
    struct options **components; /* these two are what the options point at */
    size_t component_count;
    bool has_bad_option; /* and not only options that do not go together */
};

void findings_free(struct findings *findings);

/* Its values are borrowed from what it has read. */
struct options {
    struct option_table table;
    const char *command; /* "sbatch" */
    struct findings *findings;
    struct options *next; /* those of a heterogeneous job's next component */
    struct option_value {
        const char *text;
        size_t line; /* of the script, or 0 */
        bool is_from_variable;
    } values[MAX_OPTIONS];
};

/* Makes it, if need be. After too many, it notes a mistake and returns its argument. */
struct options *next_component(struct options *options);

bool command_has(const char *command, const struct option_row *row);

/* Adds the names of the variables that give the command that option. */
void add_variable_names(struct words *to, const char *command, const struct option_row *row);

/* A later value replaces an earlier one. It notes each mistake and reads on. Returns the operands,
 * of which the first ends the options if they are `in_order`. `line` is as in a value. */
char **options_read(struct options *options, int argc, char **argv, bool in_order, size_t line);

/* From variables such as SBATCH_JOB_NAME: for the options in the list, or with NULL for all. */
void options_read_environment(struct options *options, const struct submitter *submitter,
                              const char *only);

/* Takes the values that `with` has, which is for the same table. */
void options_override(struct options *options, const struct options *with);

/* Adds the variable of each option that has an echo. */
void add_echoes(struct words *to, const struct options *options);

/* NULL if it was not given, and "" for a flag that was. */
const char *given(const struct options *options, const char *name);
const char *given_or(const struct options *options, const char *name, const char *otherwise);
bool is_from_variable(const struct options *options, const char *name);

/* Gives the option that value, unless it has one. */
void give(struct options *options, const char *name, const char *value);

/* These say where the option was given. The first is for its value, the second for options that do
 * not go together, and the third for what works otherwise than in Slurm. */
void note_bad_value(const struct options *options, const char *name, const char *cause);
__attribute__((format(printf, 3, 4))) void note_conflict(const struct options *options,
                                                         const char *name, const char *format, ...);
__attribute__((format(printf, 3, 4))) void
note_difference(const struct options *options, const char *name, const char *format, ...);

/* 0 if it was not given, or is not a positive number, which is noted. */
int64_t given_count(const struct options *options, const char *name);

/* Whether the option was not given, or its list has `value`. Only the second minds letter case. */
bool passes(const struct options *options, const char *name, const char *value);
bool passes_exactly(const struct options *options, const char *name, const char *value);
