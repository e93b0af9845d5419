/* local_filters.h - submit filters that run here, as the leader would run them. */
#pragma once

#include <sys/types.h>

#include "wire/wire.h"

struct local_filters {
    FilterCall *policy; /* which has the filters and the queues */
    int socket;         /* -1 until it is needed */
    pid_t pid;
};

/* The caller frees the verdict. */
FilterVerdict *local_filters_ask(struct local_filters *filters, FilterCall call);

/* Ends their process. The next call starts another. */
void local_filters_stop(struct local_filters *filters);
