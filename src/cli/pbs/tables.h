/* tables.h - qstat's one-line layouts, column for column as OpenPBS has them. */
#pragma once

#include "muster.h"

enum layout {
    JOBS,
    JOBS_ALTERNATE,
    QUEUES,
    QUEUE_LIMITS,
    SERVERS,
};

struct table {
    enum layout layout;
    const char *server;
    bool wide;
    bool estimates, nodes, comments, one_line; /* for JOBS_ALTERNATE */
    bool begun;
    long long running, queued; /* the sums under QUEUE_LIMITS */
};

/* The heading comes with the first row. */
void table_add(struct table *table, const struct muster_object *object);
void table_end(const struct table *table);
