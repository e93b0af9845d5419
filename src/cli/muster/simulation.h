/* simulation.h - one replay of a log on a machine, for `muster simulate`. */
#pragma once

#include "replay/figures.h"
#include <jansson.h>

struct simulated_site {
    const char *log;
    int64_t nodes, ncpus, leaf_size;
};

struct simulation {
    struct replay *replay;
    int64_t ncpus; /* of all its nodes */
    struct trace trace;
    struct replay_result result;
    struct figures figures;
};

/* Reads the log and the policy, which may be NULL; or exits. */
struct simulation simulation_new(const struct simulated_site *site, const char *policy);
void simulation_run(struct simulation *simulation);
void simulation_free(struct simulation *simulation);

size_t count_skipped(const struct trace *trace);

/* simulate_compare.c: each of these replays the log several times, and prints a table. */
void compare_policies(const struct simulated_site *site, const char *first, const char *second);
void compare_maintenance(const struct simulated_site *site, const char *policy, int64_t start_s,
                         int64_t takes_s, int64_t at_most);

/* simulate_real.c: for a log from sacct, the waits beside those that its jobs really had. The first
 * prints a table, and the second adds to an object. */
void print_real_waits(const struct trace *trace);
void add_real_waits(json_t *to, const struct trace *trace);
