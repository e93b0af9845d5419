/* slurm.h - the entry points of the Slurm commands, how they read options, and how they fail. */
#pragma once

#include "base/log.h"
#include "base/version.h"
#include "cli/command/command.h"
#include "dialect/slurm/display.h"
#include "dialect/slurm/options.h"

#define NO_RESERVATIONS "No reservations in the system"
#define SLURM_VERSION "slurm 22.05 (muster " MUSTER_VERSION ")"

extern const struct command sbatch, squeue, scancel, sinfo, sacct, scontrol, srun, salloc, sattach,
    sbcast, sstat, sacctmgr, sshare, sprio, sreport, seff;

/* The two parts that run on nodes in format 1. */
int start_script(char **argv);
int run_step(char **argv);

/* For those two: sets the variables that tell of this node, and of the job's array. */
void set_node_variables(bool is_step);

#define fatal(status, ...) die(status, "error: " __VA_ARGS__)

/* Exits unless `is_valid`. `what`, which may be NULL, is what was being read. */
void require_valid(bool is_valid, const char *what, const struct error *error);

/* The command's options, with no values yet. */
struct options options_of(const struct command *command);

/* As options_read(), but it answers --help and --version. For sbatch and salloc, a ":" begins the
 * next component's options. */
char **read_command_line(const struct command *command, struct options *options, int argc,
                         char **argv, bool in_order);

/* The same, on top of the command's variables. It exits on a mistake. */
char **read_options(const struct command *command, struct options *options, int argc, char **argv);

/* Prints what has been found in the options so far, and exits if there is a mistake among it. */
void settle(const struct options *options);

/* As given_count(), but it exits on a mistake. */
int64_t count_given(const struct options *options, const char *name);

const char *cluster_name(struct muster *muster); /* or exits */

/* With --clusters, this cluster's name, and otherwise NULL. Exits if the option names another. */
const char *named_cluster(struct muster *muster, const struct options *options);

/* From --units, --noconvert and $SLURM_TIME_FORMAT. */
struct display display_of(const struct options *options);

/* Whether `word`, which may be NULL, is the beginning of `full`, in any letter case. */
bool abbreviates(const char *word, const char *full);

/* Prints the last request's failure or warning, if any, after the phrase of Slurm's that scripts
 * look for. Returns the exit status. The last two exit on a failure, of which `what` comes first.
 */
int report(const struct muster *muster, enum muster_status status);
void require(const struct muster *muster, enum muster_status status);
void require_that(const char *what, const struct muster *muster, enum muster_status status);
