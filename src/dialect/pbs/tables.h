/* tables.h - qstat's one-line layouts, column for column as OpenPBS has them. */
#pragma once

#include <stdio.h>

#include "muster.h"

enum qstat_layout {
    JOBS,
    JOBS_ALTERNATE,
    QUEUES,
    QUEUE_LIMITS,
    SERVERS,
};

struct qstat_table {
    enum qstat_layout layout;
    const char *server;
    bool wide;
    bool percentages;                          /* for JOBS: in place of the CPU time */
    bool estimates, nodes, comments, one_line; /* for JOBS_ALTERNATE */
    bool begun;
    long long running, queued; /* the sums under QUEUE_LIMITS */
};

/* The heading comes with the first row. */
void table_add(FILE *to, struct qstat_table *table, const struct muster_object *object);
void table_end(FILE *to, const struct qstat_table *table);
