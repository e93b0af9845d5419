/* scratch.h - the folder that a job has to itself on a node: its script, its node file and its
 * TMPDIR. */
#pragma once

#include "shepherd/job_context.h"

/* Call it as the job's owner. The folder may exist already. */
bool make_scratch(const struct job_context *context, struct error *error);

/* The shepherd itself calls it, and it acts with the rights of the folder's owner. */
void remove_scratch(const struct job_context *context);

/* NAME=VALUE that only this job's processes have in their environment. */
struct path job_marker(const char *scratch);
