/* simulation.h - one replay of a log on a machine, for `muster simulate`. */
#pragma once

#include "replay/figures.h"

struct simulated_site {
    const char *log;
    int64_t nodes, ncpus, leaf_size;
};

struct simulation {
    struct replay *replay;
    struct trace trace;
    struct replay_result result;
    struct figures figures;
};

/* Reads the log and the policy, which may be NULL; or exits. */
struct simulation simulation_new(const struct simulated_site *site, const char *policy);
void simulation_run(struct simulation *simulation, const struct simulated_site *site);
void simulation_free(struct simulation *simulation);

size_t count_skipped(const struct trace *trace);

/* simulate_compare.c: each of these replays the log several times, and prints a table. */
void compare_policies(const struct simulated_site *site, const char *first, const char *second);
void compare_maintenance(const struct simulated_site *site, const char *policy, int64_t start_s,
                         int64_t takes_s, int64_t at_most);
