/* sacct_filter.h - the filters that only sacct has: its period, and a job's size. */
#pragma once

#include "dialect/slurm/options.h"
#include "muster_jobs.h"

/* Both ends are in it. */
struct interval {
    int64_t least, most;
};

struct sacct_filter {
    const struct options *options;
    struct interval period_ms, nodes, cpus, time_limit_s;
};

/* Exits on a mistake. */
struct sacct_filter sacct_filter_of(const struct options *options);

bool sacct_filter_passes(const struct sacct_filter *filter, const struct muster_job *job);

/* With --truncate, cuts the job's times to the period. */
void sacct_filter_truncate(const struct sacct_filter *filter, struct muster_job *job);
