/* job.h - a child of the shepherd becomes the job, or one of its tasks: it enters the job's
 * confinement, gives up root for good, and runs the owner's program. */
#pragma once

#include "shepherd/job_context.h"

/* These return only if they fail, the first with whether the node may be to blame. A task's
 * standard streams are in place already. */
Suspicion become_job(const struct job_context *context, struct error *error);
void become_task(const struct job_context *context, const TaskProgram *task, int64_t number,
                 struct error *error);

/* `progress` is for the root of a step, and else -1. */
void become_launcher(const struct job_context *context, const StepLaunch *launch, int progress,
                     int64_t number, struct error *error);

/* Stages the job's files out, as its owner. */
void become_stager(const struct job_context *context, bool is_complete);
