/* shepherd.h - the process that supervises one attempt. It needs neither agent nor heads: it starts
 * the job, holds it to its walltime, kills whatever is left, and leaves the ending in its spool
 * record. */
#pragma once

#include <stdbool.h>

/* Takes its orders from stdin. Returns whether the process is as it was, and can mind another. */
bool shepherd_mind(const char *spool_record);
