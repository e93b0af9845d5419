/* size_fields.c - a job's nodes, CPUs, memory and GPUs. */
#include <inttypes.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/hostlist.h"
#include "dialect/slurm/job_fields.h"
#include "dialect/slurm/job_state.h"
#include "dialect/slurm/layout.h"
#include "dialect/slurm/spelling.h"

#define SIZE(function, is_set, bytes)                                                              \
    JOB_FIELD(function)                                                                            \
    {                                                                                              \
        if (is_set)                                                                                \
            display_size(to, bytes, display);                                                      \
    }

static int64_t nodes_of(const struct muster_job *job)
{
    return MAX(job->node_count, 1);
}

static int64_t cpus_per_task(const struct muster_job *job)
{
    return MAX(job->spec->cpus_per_task, 1);
}

static int64_t tasks_of(const struct muster_job *job)
{
    return job->spec->tasks ? job->spec->tasks : nodes_of(job) * MAX(job->spec->tasks_per_node, 1);
}

/* A job that came from qsub has chunks, and no tasks. */
static int64_t requested_cpus(const struct muster_job *job)
{
    return job->spec->exclusive && job->spec->dialect == MUSTER_SLURM
               ? tasks_of(job) * cpus_per_task(job)
               : MAX(job->ncpus, 1);
}

static int64_t min_cpus(const struct muster_job *job)
{
    return MAX(job->spec->min_cpus, cpus_per_task(job) * MAX(job->spec->tasks_per_node, 1));
}

static int64_t memory_per_node(const struct muster_job *job)
{
    return job->spec->all_mem ? 0 : job->mem_bytes / nodes_of(job);
}

static int64_t tmp_disk(const struct muster_job *job)
{
    for (size_t i = 0; i < job->spec->node_resource_count; i++)
        if (same(job->spec->node_resources[i].name, "tmp_disk"))
            return job->spec->node_resources[i].number;
    return 0;
}

/* clang-format off */
JOB_TEXT(field_first_node, job->nodes ? job->nodes[0].node : "")
JOB_NUMBER(field_node_count, nodes_of(job))
JOB_NUMBER(field_max_nodes, MAX(nodes_of(job), job->nodes ? 0 : job->spec->max_nodes))
JOB_NUMBER(field_cpus, MAX(job->ncpus, 1))
JOB_NUMBER(field_requested_cpus, requested_cpus(job))
JOB_NUMBER(field_min_cpus, min_cpus(job))
JOB_NUMBER(field_tasks, tasks_of(job))
JOB_NUMBER(field_cpus_per_task, cpus_per_task(job))
JOB_NUMBER(field_tasks_per_node, job->spec->tasks_per_node)
JOB_COUNT(field_tasks_per_socket, job->spec->tasks_per_socket)
JOB_COUNT(field_sockets, job->spec->min_sockets)
JOB_COUNT(field_cores, job->spec->min_cores_per_socket)
JOB_TEXT(field_features, job->spec->constraint)
JOB_TEXT(field_preferred, job->spec->preferred)
JOB_TEXT(field_oversubscribe, job->spec->exclusive ? "NO" : "OK")

SIZE(field_min_memory, true, job->mem_bytes_per_cpu ? job->mem_bytes_per_cpu : memory_per_node(job))
SIZE(field_memory_per_cpu, job->mem_bytes_per_cpu, job->mem_bytes_per_cpu)
SIZE(field_memory_per_node, !job->mem_bytes_per_cpu, memory_per_node(job))
SIZE(field_memory, true, job->mem_bytes)
SIZE(field_tmp_disk, true, tmp_disk(job))
/* clang-format on */

JOB_FIELD(field_peak_memory)
{
    int64_t bytes = job->peak_mem_bytes / KIB * KIB;

    if (job->nodes)
        text_printf(to, "%s", show_memory(bytes, display->unit ? display->unit : 'K').text);
}

JOB_FIELD(field_nodes)
{
    struct layout layout = layout_of_job(job);

    layout_print_nodes(to, &layout);
    layout_free(&layout);
}

JOB_FIELD(field_nodes_or_reason)
{
    if (is_pending(job) || !same(reason_of(job), "None"))
        text_printf(to, "(%s)", reason_of(job));
    else
        field_nodes(to, job, display);
}

static void add_hosts(struct text *to, const char *list)
{
    struct words names = {0};

    EACH_ITEM (name, list)
        words_add(&names, copy_string(name.text));
    hostlist_compress(to, names.all, names.count);
    words_free(&names);
}

JOB_FIELD(field_required_nodes)
{
    add_hosts(to, job->spec->required_nodes);
}

JOB_FIELD(field_excluded_nodes)
{
    add_hosts(to, job->spec->excluded_nodes);
}

JOB_FIELD(field_node_range)
{
    field_node_count(to, job, display);
    if (!job->nodes && job->spec->nodes)
        text_printf(to, "-%" PRId64, MAX(job->spec->max_nodes, nodes_of(job)));
}

JOB_FIELD(field_topology)
{
    int64_t sockets = job->spec->min_sockets, cores = job->spec->min_cores_per_socket;

    text_printf(to, "%s:%s:*", sockets ? show_integer(sockets).text : "*",
                cores ? show_integer(cores).text : "*");
}

static void add_amount(struct text *to, const char *prefix, const struct muster_amount *amount)
{
    text_separate(to, ",");
    text_printf(to, "%s%s", prefix, amount->name);
    if (amount->number != 1)
        text_printf(to, ":%" PRId64, amount->number);
}

JOB_FIELD(field_licenses)
{
    for (size_t i = 0; i < job->spec->resource_count; i++)
        if (job->spec->dialect == MUSTER_SLURM && job->spec->resources[i].number)
            add_amount(to, "", &job->spec->resources[i]);
}

static void add_gpus(struct text *to, const struct muster_job *job, int64_t count)
{
    const char *types = job->spec->gpu_types;

    if (count && !strchr(types, ':'))
        text_printf(to, "gres:gpu:%s%s%" PRId64, types, *types ? ":" : "", count);
    EACH_ITEM (type, count && strchr(types, ':') ? types : "") {
        text_separate(to, ",");
        text_printf(to, "gres:gpu:%s", type.text);
    }
}

JOB_FIELD(field_gres_per_node)
{
    const struct muster_job_spec *spec = job->spec;

    add_gpus(to, job,
             spec->dialect == MUSTER_SLURM ? spec->gpus_per_node : job->ngpus / nodes_of(job));
    for (size_t i = 0; i < spec->node_resource_count; i++)
        if (!same(spec->node_resources[i].name, "tmp_disk"))
            add_amount(to, "gres:", &spec->node_resources[i]);
}

JOB_FIELD(field_gres_per_job)
{
    add_gpus(to, job, job->spec->gpus);
}

JOB_FIELD(field_gres_per_task)
{
    add_gpus(to, job, job->spec->gpus_per_task);
}

JOB_FIELD(field_cpus_per_gres)
{
    if (job->spec->cpus_per_gpu)
        text_printf(to, "gres:gpu:%" PRId64, job->spec->cpus_per_gpu);
}

JOB_FIELD(field_memory_per_gres)
{
    if (job->spec->mem_bytes_per_gpu)
        text_printf(to, "gres:gpu:%" PRId64, job->spec->mem_bytes_per_gpu / MIB);
}

static int64_t billing_of(const struct muster_job *job)
{
    return job->billing ? job->billing / MILLION : MAX(job->ncpus, 1);
}

JOB_FIELD(field_tres)
{
    text_printf(to, "cpu=%" PRId64, MAX(job->ncpus, 1));
    if (job->mem_bytes)
        text_printf(to, ",mem=%s", show_memory(job->mem_bytes, display->unit).text);
    text_printf(to, ",node=%" PRId64 ",billing=%" PRId64, nodes_of(job), billing_of(job));
    if (job->ngpus)
        text_printf(to, ",gres/gpu=%" PRId64, job->ngpus);
}

void add_sorted_tres(struct text *to, const struct muster_job *job, bool has_billing,
                     const struct display *display)
{
    if (has_billing)
        text_printf(to, "billing=%" PRId64 ",", billing_of(job));
    text_printf(to, "cpu=%" PRId64, MAX(job->ncpus, 1));
    if (job->ngpus)
        text_printf(to, ",gres/gpu=%" PRId64, job->ngpus);
    if (job->mem_bytes)
        text_printf(to, ",mem=%s", show_memory(job->mem_bytes, display->unit).text);
    text_printf(to, ",node=%" PRId64, nodes_of(job));
}
