/* elements.h - an array's elements that have yet to start. They differ only in their index, so they
 * are made here from the array, and not asked of the heads. */
#pragma once

#include "cli/slurm/listing.h"
#include "muster_jobs.h"

/* The array has some such elements. */
void list_pending_elements(struct listing *listing, const struct muster_job *array);
