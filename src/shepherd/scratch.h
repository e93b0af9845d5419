/* scratch.h - the folder that a job has to itself on a node: its script, its node file and its
 * TMPDIR. */
#pragma once

#include "shepherd/job_context.h"

/* Call it as the job's owner. The folder may exist already. */
bool make_scratch(const struct job_context *context, struct error *error);

/* Keeps systemd-tmpfiles from ageing the folder away, once it exists. *lock starts out as -1. */
void hold_scratch(const struct job_context *context, int *lock);

/* The shepherd itself calls it, and it acts with the rights of the job's owner. */
void remove_scratch(const struct job_context *context);

/* Whether another of the job's nodes has made it, as in a local cluster. */
bool shares_scratch(const struct job_context *context);

/* NAME=VALUE that only this job's processes have in their environment. */
struct path job_marker(const char *scratch);

/* As the job's owner too, once the folder is there. */
bool write_script(const struct job_context *context, struct error *error);

/* remove_scratch() may keep a folder that a job has not touched, under another name. The shepherd
 * calls the first before each job, which gets that folder if it suits, and the second as it ends.
 */
void take_spare_scratch(const struct job_context *context);
void drop_spare_scratch(void);
