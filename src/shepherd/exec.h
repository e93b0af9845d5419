/* exec.h - the last step of a job's or a task's first process. Each returns only if it fails. */
#pragma once

#include "node/owner.h"
#include "shepherd/job_context.h"

/* The job's script, which is at `path`, by the rules of its dialect; or else its command. */
void exec_job(const struct job_context *context, const char *path, const struct login *login,
              struct error *error);

/* The task's command, or else a login shell. */
void exec_task(const struct job_context *context, const TaskProgram *task,
               const struct login *login, struct error *error);
