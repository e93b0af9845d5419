/* file_names.h - the files that a step's streams go to, by this process's SLURM_ variables. */
#pragma once

#include <stdbool.h>

/* The caller frees it. */
char *step_file_path(const char *pattern);

/* Whether it names a file that depends on the task or the node, and not one for the whole step. */
bool is_file_of_task(const char *pattern);
bool is_file_of_node(const char *pattern);

/* A number names the one task that keeps srun's stream. */
bool names_one_task(const char *pattern);
