/* figures.h - what a replay came to. */
#pragma once

#include <stdio.h>

#include "replay/replay.h"

/* Of the jobs that ran to their end. */
struct figures {
    size_t jobs;
    int64_t makespan_s; /* from the first submission to the last end */
    double utilization;
    double mean_wait_s;
    int64_t p95_wait_s, max_wait_s;
    double mean_bounded_slowdown;
    double mean_leaves, mean_least_leaves; /* the second if each had had an empty cluster */
};

struct figures figures_of(const struct trace *trace, int64_t ncpus, int64_t leaf_cpus);

/* The most core-hours by which one replay has lagged behind another, up to that time. */
double greatest_lag(const struct replay_result *result, const struct replay_result *other,
                    int64_t until_s);

/* A picture of use and backlog over time, as SVG. */
void draw_replay(FILE *to, const struct replay_result *result, int64_t ncpus);
