#include "dialect/slurm/variables.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "dialect/slurm/spelling.h"

static void add_unless_zero(struct words *to, const char *name, int64_t number)
{
    if (number)
        words_printf(to, "%s=%" PRId64, name, number);
}

void add_request_variables(struct words *to, const struct muster_job_spec *spec, const char *owner)
{
    words_printf(to, "SLURM_JOB_NAME=%s", spec->name);
    words_printf(to, "SLURM_JOB_USER=%s", owner);
    if (spec->account && *spec->account)
        words_printf(to, "SLURM_JOB_ACCOUNT=%s", spec->account);
    add_unless_zero(to, "SLURM_NTASKS", spec->tasks);
    add_unless_zero(to, "SLURM_NPROCS", spec->tasks);
    add_unless_zero(to, "SLURM_NTASKS_PER_NODE", spec->tasks_per_node);
    add_unless_zero(to, "SLURM_CPUS_PER_TASK", spec->cpus_per_task);
    add_unless_zero(to, "SLURM_GPUS", spec->gpus);
    add_unless_zero(to, "SLURM_MEM_PER_CPU", spec->mem_bytes_per_cpu / MIB);
    if (spec->mem_bytes_per_node || spec->all_mem)
        words_printf(to, "SLURM_MEM_PER_NODE=%" PRId64, spec->mem_bytes_per_node / MIB);
}

void add_nodes_variable(struct words *to, const char *name, const struct layout *layout)
{
    struct text list = {0};

    layout_print_nodes(&list, layout);
    words_printf(to, "%s=%s", name, text_string(&list));
    text_free(&list);
}

void add_counts_variable(struct words *to, const char *name, const struct layout *layout,
                         int64_t unit)
{
    struct text variable = {0};

    text_printf(&variable, "%s=", name);
    for (size_t i = 0, run; i < layout->nodes.count; i += run) {
        run = layout_run(layout, i);
        text_printf(&variable, "%s%" PRId64, i ? "," : "", MAX(layout->counts[i] / unit, 1));
        if (run > 1)
            text_printf(&variable, "(x%zu)", run);
    }
    words_add(to, text_take(&variable));
}

void add_allocation_variables(struct words *to, const char *id, const struct layout *cpus,
                              int64_t cpus_per_task)
{
    const char *dot = strchr(id, '.');

    words_printf(to, "SLURM_JOB_ID=%s", slurm_id(id).text);
    words_printf(to, "SLURM_JOBID=%s", slurm_id(id).text);
    words_printf(to, "SLURM_CLUSTER_NAME=%s", dot ? dot + 1 : "");
    add_nodes_variable(to, "SLURM_JOB_NODELIST", cpus);
    add_nodes_variable(to, "SLURM_NODELIST", cpus);
    words_printf(to, "SLURM_JOB_NUM_NODES=%zu", cpus->nodes.count);
    words_printf(to, "SLURM_NNODES=%zu", cpus->nodes.count);
    add_counts_variable(to, "SLURM_JOB_CPUS_PER_NODE", cpus, 1);
    add_counts_variable(to, "SLURM_TASKS_PER_NODE", cpus, MAX(cpus_per_task, 1));
}

void add_node_variables(struct words *to, const struct job_on_node *job)
{
    char *rest;
    long long number = strtoll(job->id, &rest, 10);

    words_printf(to, "SLURMD_NODENAME=%s", job->node);
    words_printf(to, "SLURM_CPUS_ON_NODE=%" PRId64, job->ncpus);
    words_printf(to, "SLURM_JOB_PARTITION=%s", job->partition);
    if (*rest == '[') {
        words_printf(to, "SLURM_ARRAY_JOB_ID=%lld", number);
        words_printf(to, "SLURM_ARRAY_TASK_ID=%lld", strtoll(rest + 1, NULL, 10));
    }
    add_unless_zero(to, "SLURM_RESTART_COUNT", job->run_count - 1);
}

void add_script_variables(struct words *to, const char *scratch)
{
    words_printf(to, "SLURM_STEPS_FILE=%s/steps", scratch);
    EACH_ITEM (name, "SLURM_PROCID,SLURM_LOCALID,SLURM_NODEID")
        words_printf(to, "%s=0", name.text);
}
