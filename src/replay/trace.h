/* trace.h - a workload log in the Standard Workload Format of the Parallel Workloads Archive, or as
 * `sacct --parsable2` prints it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* What sacct tells beyond that format. What it has not printed is "" or 0. */
struct accounted_job {
    const char *user, *group, *account, *queue, *qos;
    int64_t nodes, mem_bytes, ngpus;
    int64_t real_wait_s;
};

struct trace_job {
    int64_t number;
    int64_t submit_s;
    int64_t run_s; /* no more than it asked for */
    int64_t requested_s;
    int64_t ncpus;
    int64_t user, group;
    size_t line;
    struct accounted_job *accounted; /* NULL unless it is from sacct */

    /* What a replay makes of it. -1 is never. */
    int64_t start_s, end_s;
    int64_t leaves;
};

enum skip {
    NO_SUBMIT_TIME,
    NO_RUN_TIME,
    NO_PROCESSORS,
    TOO_MANY_PROCESSORS,
    NOT_ADMITTED, /* these two by a replay */
    NEVER_STARTED,
    SKIP_COUNT,
};

struct trace {
    struct trace_job *jobs; /* by submit time, then by line */
    char *text;             /* that their strings are in, or NULL */
    size_t count;
    size_t skipped[SKIP_COUNT];
};

/* Skips the rows that a machine of `ncpus` cannot replay. Fails at one that is malformed. */
bool trace_read(const char *path, int64_t ncpus, struct trace *trace, struct error *error);

void trace_free(struct trace *trace);

/* For the two readers. The first adds the job, unless it is to be skipped. */
void trace_add(struct trace *trace, struct trace_job job, int64_t ncpus);
bool read_sacct_rows(char *text, int64_t ncpus, struct trace *trace, struct error *error);
