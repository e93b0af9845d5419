/* await_start.h - waiting for a job that only this command can use. */
#pragma once

#include "muster.h"

/* Waits, through any outage, until the job has started or is over. `visit` sees it each time, and
 * may be NULL. Ctrl-C and its kin delete the job, and end the program after `farewell`. */
enum muster_status await_start(struct muster *muster, const char *job,
                               const char *message_on_interrupt, muster_visit *visit,
                               void *context);
