/* slurm.h - the entry points of the Slurm commands, and how they fail. */
#pragma once

#include "base/log.h"
#include "cli/command/command.h"
#include "dialect/slurm/options.h"

enum {
    EXIT_BAD_OPTION = 255 /* as with Slurm's sbatch, srun and salloc */
};

extern const struct command sbatch, squeue, scancel, sinfo, sacct, scontrol, srun, salloc;

/* The two parts that run on nodes. */
int start_script(char **argv);
int run_step(char **argv);

/* For those two: sets the variables that tell of this node, and of the job's array. */
void set_node_variables(bool is_step);

#define fatal(status, ...) die(status, "error: " __VA_ARGS__)

/* Prints any warnings, and exits with that status unless `is_valid`. `what`, which may be NULL, is
 * what was being read. */
void require_valid(bool is_valid, int status, const char *what, const struct error *error);

/* This command's options, with no values yet. */
#define OPTIONS(rows) command_options(rows, sizeof(rows) / sizeof *(rows))
struct options command_options(const struct option_row *rows, size_t count);
struct options command_job_options(void);

/* These print any warnings. As options_read() and given_count(), but they exit on a mistake. */
char **read_options(struct options *options, int argc, char **argv, bool in_order);
int64_t count_given(const struct options *options, const char *name);

/* Whether `word`, which may be NULL, is the beginning of `full`, in any letter case. */
bool abbreviates(const char *word, const char *full);

/* Prints the last request's failure or warning, if any, after the phrase of Slurm's that scripts
 * look for. Returns the exit status. The second exits on a failure. */
int report(const struct muster *muster, enum muster_status status);
void require(const struct muster *muster, enum muster_status status);

/* `scontrol update`, given the words after it. Returns the exit status. */
int scontrol_update(struct muster *muster, char **words);
