/* job.h - what is done as the job's owner. Both calls are for a child of the shepherd: the first
 * thing that they do is to give up root for good. */
#pragma once

#include "base/file.h"
#include "wire/wire.h"

/* Makes the folder `scratch`, and runs the job. Returns only if that fails. */
void become_job(const Launch *launch, const char *scratch, struct error *error);

/* Removes `scratch`, and tells the job's stderr if it was cut short. */
void clear_up_job(const Launch *launch, const char *scratch, const Ending *ending);

/* NAME=VALUE that only this job's processes have in their environment. */
struct path job_marker(const char *scratch);
