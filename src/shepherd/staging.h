/* staging.h - copy a job's files to its first node and back. Both calls are for a process that is
 * the owner's, in the job's directory and with its variables. They complain on stderr. */
#pragma once

#include "shepherd/job_context.h"

bool stage_in(const struct job_context *context);

/* It removes what was staged in. If the job `is_complete`, it also removes each file that it has
 * copied out; a job that was stopped may run again, and need them. */
void stage_out(const struct job_context *context, bool is_complete);
