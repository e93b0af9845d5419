/* variables.h - the SLURM_ variables that tell a job about itself. Each call adds NAME=VALUE. */
#pragma once

#include "dialect/slurm/layout.h"

/* Those that follow from what it has asked for. Of the spec, only its name, account and tasks
 * count. */
void add_request_variables(struct words *to, const struct muster_job_spec *spec, const char *owner);

/* Those that follow from its id, as in "7[3].muster", and the CPUs that it has got. */
void add_allocation_variables(struct words *to, const char *id, const struct layout *cpus,
                              int64_t cpus_per_task);

/* What only a node knows. */
struct job_on_node {
    const char *id, *partition, *node;
    int64_t ncpus; /* there */
    int64_t run_count;
};

void add_node_variables(struct words *to, const struct job_on_node *job);

/* Those of its script, which counts as its first task. `scratch` is the job's own folder. */
void add_script_variables(struct words *to, const char *scratch);

/* "n[1-3]", and "4(x2),1" in units of `unit`. */
void add_nodes_variable(struct words *to, const char *name, const struct layout *layout);
void add_counts_variable(struct words *to, const char *name, const struct layout *layout,
                         int64_t unit);
