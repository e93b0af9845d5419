/* job_options.h - the options of sbatch, srun and salloc. */
#pragma once

#include "dialect/slurm/options.h"

/* With no values yet. */
struct options job_options(const char *command, struct words *warnings);

/* The least of "-N MIN[-MAX]", or 0. */
bool given_nodes(const struct options *options, int64_t *least, struct error *error);

/* Absolute. The caller frees it. */
char *working_directory(const struct options *options, const struct submitter *submitter,
                        struct error *error);
