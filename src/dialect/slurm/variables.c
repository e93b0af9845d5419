#include "dialect/slurm/variables.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/alloc.h"
#include "dialect/slurm/spelling.h"

static void add_unless_zero(struct words *to, const char *name, int64_t number)
{
    if (number)
        words_printf(to, "%s=%" PRId64, name, number);
}

static void add_task_count(struct words *to, int64_t tasks)
{
    add_unless_zero(to, "SLURM_NTASKS", tasks);
    add_unless_zero(to, "SLURM_NPROCS", tasks);
}

void add_request_variables(struct words *to, const struct muster_job_spec *spec, const char *owner)
{
    words_printf(to, "SLURM_JOB_NAME=%s", spec->name);
    words_printf(to, "SLURM_JOB_USER=%s", owner);
    words_printf(to, "SLURM_JOB_QOS=%s", spec->qos && *spec->qos ? spec->qos : NORMAL);
    if (spec->reservation && *spec->reservation)
        words_printf(to, "SLURM_JOB_RESERVATION=%s", spec->reservation);
    if (spec->account && *spec->account)
        words_printf(to, "SLURM_JOB_ACCOUNT=%s", spec->account);
    add_task_count(to, spec->tasks);
    add_unless_zero(to, "SLURM_NTASKS_PER_NODE", spec->tasks_per_node);
    add_unless_zero(to, "SLURM_CPUS_PER_TASK", spec->cpus_per_task);
    add_unless_zero(to, "SLURM_CPUS_PER_GPU", spec->cpus_per_gpu);
    add_unless_zero(to, "SLURM_OVERCOMMIT", spec->overcommit);
    add_unless_zero(to, "SLURM_MEM_PER_CPU", spec->mem_bytes_per_cpu / MIB);
    add_unless_zero(to, "SLURM_MEM_PER_GPU", spec->mem_bytes_per_gpu / MIB);
    add_unless_zero(to, "SLURM_MEM_PER_NODE", spec->mem_bytes_per_node / MIB);
}

void add_nodes_variable(struct words *to, const char *name, const struct layout *layout)
{
    struct text list = {0};

    layout_print_nodes(&list, layout);
    words_printf(to, "%s=%s", name, text_string(&list));
    text_free(&list);
}

void add_counts_variable(struct words *to, const char *name, const struct layout *layout)
{
    struct text variable = {0};

    text_printf(&variable, "%s=", name);
    for (size_t i = 0, run; i < layout->nodes.count; i += run) {
        run = layout_run(layout, i);
        text_printf(&variable, "%s%" PRId64, i ? "," : "", layout->counts[i]);
        if (run > 1)
            text_printf(&variable, "(x%zu)", run);
    }
    words_add(to, text_take(&variable));
}

void add_allocation_variables(struct words *to, const struct allocated_job *job)
{
    const struct layout *cpus = job->cpus;
    struct layout tasks = {cpus->nodes, NEW_ARRAY(int64_t, cpus->nodes.count)};
    struct shown id = job->element_number ? show_integer(job->element_number) : slurm_id(job->id);
    const char *dot = strchr(job->id, '.');

    memcpy(tasks.counts, cpus->counts, cpus->nodes.count * sizeof *cpus->counts);
    deal_tasks(tasks.counts, cpus->nodes.count, job->asked);
    words_printf(to, "SLURM_JOB_ID=%s", id.text);
    words_printf(to, "SLURM_JOBID=%s", id.text);
    words_printf(to, "SLURM_CLUSTER_NAME=%s", dot ? dot + 1 : "");
    add_nodes_variable(to, "SLURM_JOB_NODELIST", cpus);
    add_nodes_variable(to, "SLURM_NODELIST", cpus);
    words_printf(to, "SLURM_NODE_ALIASES=(null)");
    words_printf(to, "SLURM_JOB_NUM_NODES=%zu", cpus->nodes.count);
    words_printf(to, "SLURM_NNODES=%zu", cpus->nodes.count);
    add_counts_variable(to, "SLURM_JOB_CPUS_PER_NODE", cpus);
    add_counts_variable(to, "SLURM_TASKS_PER_NODE", &tasks);
    if (job->asked.per_node && !job->asked.tasks)
        add_task_count(to, layout_total(&tasks));
    free(tasks.counts);
}

void add_component_variables(struct words *to, int64_t component, const char *id,
                             const struct layout *cpus, const struct muster_job_spec *spec)
{
    struct words plain = {0};

    add_request_variables(&plain, spec, "");
    add_allocation_variables(
        &plain, &(struct allocated_job){
                    id, 0, cpus, {spec->tasks, spec->tasks_per_node, spec->cpus_per_task}});
    words_printf(&plain, "SLURM_JOB_PARTITION=%s", spec->queue);
    for (size_t i = 0; i < plain.count; i++) {
        char *value = plain.all[i];
        const char *name = strsep(&value, "=");

        if (!list_has("SLURM_JOBID,SLURM_JOB_USER,SLURM_CLUSTER_NAME,SLURM_NODELIST,SLURM_NODE_"
                      "ALIASES,SLURM_NNODES",
                      name))
            words_printf(to, "%s_HET_GROUP_%" PRId64 "=%s", name, component, value);
    }
    if (!spec->next_component)
        words_printf(to, "SLURM_HET_SIZE=%" PRId64, component + 1);
    words_free(&plain);
}

static void add_gpu_variables(struct words *to, const char *name, const char *gpus)
{
    int64_t count = 0;

    EACH_ITEM (gpu, gpus)
        count++;
    if (count == 0)
        return;
    words_printf(to, "SLURM_GPUS_ON_NODE=%" PRId64, count);
    words_printf(to, "%s=%s", name, gpus);
    words_printf(to, "ROCR_VISIBLE_DEVICES=%s", gpus);
    words_printf(to, "GPU_DEVICE_ORDINAL=%s", gpus);
}

void add_node_variables(struct words *to, const struct job_on_node *job)
{
    char *rest;
    long long number = strtoll(job->id, &rest, 10);

    words_printf(to, "SLURMD_NODENAME=%s", job->node);
    words_printf(to, "SLURM_CPUS_ON_NODE=%" PRId64, job->ncpus);
    words_printf(to, "SLURM_JOB_PARTITION=%s", job->partition);
    words_printf(to, "SLURM_TOPOLOGY_ADDR=%s", job->node);
    words_printf(to, "SLURM_TOPOLOGY_ADDR_PATTERN=node");
    words_printf(to, "SLURM_JOB_UID=%u", getuid());
    words_printf(to, "SLURM_JOB_GID=%u", getgid());
    words_printf(to, "SLURM_PRIO_PROCESS=%d", getpriority(PRIO_PROCESS, 0));
    add_gpu_variables(to, job->is_step ? "SLURM_STEP_GPUS" : "SLURM_JOB_GPUS", job->gpus);
    if (*rest == '[') {
        words_printf(to, "SLURM_ARRAY_JOB_ID=%lld", number);
        words_printf(to, "SLURM_ARRAY_TASK_ID=%lld", strtoll(rest + 1, NULL, 10));
    }
    add_unless_zero(to, "SLURM_RESTART_COUNT", job->run_count - 1);
}

void add_script_variables(struct words *to, const char *scratch)
{
    words_printf(to, "SLURM_STEPS_FILE=%s/steps", scratch);
    words_printf(to, "SLURM_TASK_PID=%d", getpid());
    EACH_ITEM (name, "SLURM_PROCID,SLURM_LOCALID,SLURM_NODEID,SLURM_GTIDS")
        words_printf(to, "%s=0", name.text);
}

void add_step_variables(struct words *to, int64_t number, const struct layout *tasks,
                        bool keeps_counts)
{
    words_printf(to, "SLURM_STEP_ID=%" PRId64, number);
    words_printf(to, "SLURM_STEPID=%" PRId64, number);
    words_printf(to, "SLURM_STEP_NUM_TASKS=%" PRId64, layout_total(tasks));
    words_printf(to, "SLURM_STEP_NUM_NODES=%zu", tasks->nodes.count);
    add_nodes_variable(to, "SLURM_STEP_NODELIST", tasks);
    add_counts_variable(to, "SLURM_STEP_TASKS_PER_NODE", tasks);
    if (keeps_counts)
        return;
    add_task_count(to, layout_total(tasks));
    words_printf(to, "SLURM_NNODES=%zu", tasks->nodes.count);
    add_counts_variable(to, "SLURM_TASKS_PER_NODE", tasks);
}
