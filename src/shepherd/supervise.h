/* supervise.h - see a job's processes through to their end: hold them to its limits and terms, and
 * obey the agent's orders. */
#pragma once

#include "shepherd/task.h"

#define NO_TIME INT64_MAX

struct shepherd {
    const char *spool_record;
    const Launch *launch;
    Terms *terms;
    struct confinement confinement;
    struct job_context context;
    struct job_tasks *tasks;
    Ending *ending;
    SpoolRecord *verdict; /* what goes into the spool record beside the ending */
    int signals;
    pid_t job; /* its first process, while that lives */
    int64_t started_ms;
    int64_t suspended_ms;  /* since when, or 0 */
    bool is_warned;        /* of the end of its walltime */
    int awakenings;        /* how often it has been found running while it was suspended */
    int64_t sample_ms;     /* when it is next looked at */
    int64_t kill_ms;       /* when SIGKILL is next due */
    int64_t first_kill_ms; /* when it was first sent, or 0 */
    int scratch_lock;
    int64_t emptied_ms;   /* when its last process ended, or 0 */
    int64_t staged_by_ms; /* while its files are staged out: when that must be over */
    int64_t peak_bytes;   /* of any one process that has ended */
};

/* Returns when no process of the job is left, with its use in the shepherd's ending. */
void supervise(struct shepherd *shepherd);

/* Gives the ending that reason, and records that the node may be at fault. */
void blame_node(struct shepherd *shepherd, Suspicion suspicion, const char *reason);

/* An attempt that never started is not charged, so one that could have done work must not pass for
 * that. */
bool may_have_worked(const struct shepherd *shepherd);
