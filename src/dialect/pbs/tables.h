/* tables.h - qstat's one-line layouts, column for column as OpenPBS has them. */
#pragma once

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
    bool estimates, nodes, comments, one_line; /* for JOBS_ALTERNATE */
    bool begun;
    long long running, queued; /* the sums under QUEUE_LIMITS */
};

/* The heading comes with the first row. */
void table_add(struct qstat_table *table, const struct muster_object *object);
void table_end(const struct qstat_table *table);
