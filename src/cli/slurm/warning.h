/* warning.h - --signal, where a command and not a shepherd has to send it. */
#pragma once

#include "muster_jobs.h"

/* Zeroed, it is none. */
struct warning {
    int signal;
    int64_t due_ms; /* since 1970 */
};

/* The one that a running job's script is to get, or else its steps. */
struct warning warning_of(const struct muster_job *job, bool for_script);

/* The same for a job that has a starter, from this process's variables. Call the first when the job
 * starts. */
void start_format1_warning_clock(void);
struct warning format1_warning(bool for_script);

/* Has it sent to this process, unless its time is past. */
void arrange_warning(struct warning warning);
