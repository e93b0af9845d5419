/* variables.h - the SLURM_ variables that tell a job about itself. Each call adds NAME=VALUE. */
#pragma once

#include "dialect/slurm/layout.h"

/* Those that tell a program which GPUs to use. */
#define GPU_VARIABLES "CUDA_VISIBLE_DEVICES,ROCR_VISIBLE_DEVICES,GPU_DEVICE_ORDINAL"

/* Those that follow from what it has asked for. Of the spec, only its name, account and tasks
 * count. */
void add_request_variables(struct words *to, const struct muster_job_spec *spec, const char *owner);

/* Those that follow from what it has got. */
struct allocated_job {
    const char *id; /* as in "7[3].muster" */
    int64_t element_number;
    const struct layout *cpus;
    struct task_counts asked;
};

void add_allocation_variables(struct words *to, const struct allocated_job *job);

/* Both kinds, for one component of a heterogeneous job, with _HET_GROUP_N after each name. */
void add_component_variables(struct words *to, int64_t component, const char *id,
                             const struct layout *cpus, const struct muster_job_spec *spec);

/* What only a node knows. This and the next are for the process that becomes the job or the step.
 */
struct job_on_node {
    const char *id, *partition, *node;
    int64_t ncpus; /* there */
    int64_t run_count;
    const char *gpus; /* their numbers, joined by commas */
    bool is_step;
};

void add_node_variables(struct words *to, const struct job_on_node *job);

/* Those of its script, which counts as its first task. `scratch` is the job's own folder. */
void add_script_variables(struct words *to, const char *scratch);

/* Those of a step, which also replace its job's counts unless it `keeps_counts`. */
void add_step_variables(struct words *to, int64_t number, const struct layout *tasks,
                        bool keeps_counts);

/* "n[1-3]", and "4(x2),1". */
void add_nodes_variable(struct words *to, const char *name, const struct layout *layout);
void add_counts_variable(struct words *to, const char *name, const struct layout *layout);
