/* broadcast.h - copying a file to every node of a job, down the tree that its steps use. */
#pragma once

#include <stdbool.h>

/* `job` is as libmuster names it, and `destination` is absolute. Exits if it fails. */
void broadcast_file(const char *job, const char *source, const char *destination, bool replaces,
                    bool keeps_times);

/* For srun --bcast. Returns where the copies are, for the caller to free. */
char *broadcast_program(const char *job, const char *program, const char *destination);
