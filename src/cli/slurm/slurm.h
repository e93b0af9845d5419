/* slurm.h - the entry points of the Slurm commands, and how they fail. */
#pragma once

#include "base/log.h"
#include "cli/command/command.h"

enum {
    EXIT_BAD_OPTION = 255 /* as with Slurm's sbatch, srun and salloc */
};

extern const struct command sbatch, squeue, scancel, sinfo, sacct, scontrol, srun, salloc;

/* The two parts that run on nodes. */
int start_script(char **argv);
int run_step(char **argv);

#define fatal(status, ...) die(status, "error: " __VA_ARGS__)

/* Prints the last request's failure or warning, if any, after the phrase of Slurm's that scripts
 * look for. Returns the exit status. The second exits on a failure. */
int report(const struct muster *muster, enum muster_status status);
void require(const struct muster *muster, enum muster_status status);
