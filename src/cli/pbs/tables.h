/* tables.h - qstat's one-line layouts, column for column as OpenPBS has them. */
#pragma once

#include "muster.h"

struct layout {
    const char *heading;
    void (*print_row)(const struct muster_object *object);
};

extern const struct layout job_layout, alternate_job_layout, queue_layout, server_layout;
