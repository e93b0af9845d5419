/* resources.h - amounts of what nodes have and jobs use up. */
#pragma once

#include "base/units.h"
#include "wire/wire.h"

enum resource {
    NCPUS,
    MEM,
    RESOURCE_COUNT,
};

#define EACH_RESOURCE(r) for (enum resource r = 0; r < RESOURCE_COUNT; r++)

struct resources {
    int64_t of[RESOURCE_COUNT];
};

const char *resource_name(enum resource resource);
struct shown show_amount(enum resource resource, int64_t amount);

/* total += times * part. A negative `times` takes away. */
void resources_add(struct resources *total, struct resources part, int64_t times);

/* How many of `part`, which has at least one CPU, fit into `room`. */
int64_t resources_fit(struct resources room, struct resources part);

/* What one of the chunk's parts needs, and what all of a job's chunks need together. */
struct resources chunk_needs(const Chunk *chunk);
struct resources job_needs(const JobRecord *job);

struct resources node_capacity(const NodeRecord *node);
