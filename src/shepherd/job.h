/* job.h - what is done as the job's owner. The calls that take a site are for a child of the
 * shepherd, which they confine, and which then gives up root for good. */
#pragma once

#include "node/owner.h"
#include "shepherd/confine.h"

#define SCRATCH_PARENT "/tmp"

/* An attempt on one node. */
struct job_context {
    const Launch *launch;
    const Terms *terms;
    const char *scratch; /* the folder of its own, made when first needed */
    const struct confinement *confinement;
    int prologue_output; /* what the prologue has printed, and later the epilogue */
};

/* These return only if they fail, the first with whether the node may be to blame. A task's
 * standard streams are in place already. */
Suspicion become_job(const struct job_context *context, struct error *error);
void become_task(const struct job_context *context, const TaskProgram *task, int64_t number,
                 struct error *error);

/* With the rights of the folder's owner. The shepherd itself calls it. */
void remove_scratch(const struct job_context *context);

/* On its first node, what the epilogue has printed and why the job was cut short are added to its
 * files. The shepherd itself asks whether there is any of that. */
bool has_end_notice(const struct job_context *context, const Ending *ending);
void write_end_notice(const struct job_context *context, const Ending *ending);

/* NAME=VALUE that only this job's processes have in their environment. */
struct path job_marker(const char *scratch);
