#include "dialect/slurm/job_fields.h"

#include <inttypes.h>
#include <sys/param.h>

#include "dialect/slurm/job_state.h"
#include "dialect/slurm/layout.h"
#include "dialect/slurm/spelling.h"

/* Defines a field that prints its last arguments if `is_set`, and else its detail. */
#define FIELD(name, is_set, ...)                                                                   \
    void name(struct text *to, const void *row, const char *detail)                                \
    {                                                                                              \
        const struct muster_job *job = row;                                                        \
                                                                                                   \
        if (is_set)                                                                                \
            text_printf(to, __VA_ARGS__);                                                          \
        else if (detail)                                                                           \
            text_printf(to, "%s", detail);                                                         \
    }

#define ALWAYS(name, ...) FIELD(name, true, __VA_ARGS__)
#define TEXT(name, text) FIELD(name, *(text), "%s", text)
#define MOMENT(name, time_ms) FIELD(name, time_ms, "%s", show_moment(time_ms).text)

static int64_t start_or_estimate_ms(const struct muster_job *job)
{
    if (!is_pending(job))
        return job->started_ms;
    return job->estimated_start_ms ? job->estimated_start_ms : job->spec->not_before_ms;
}

static int64_t end_or_deadline_ms(const struct muster_job *job)
{
    if (job->state == MUSTER_RUNNING && job->spec->walltime_s)
        return job->started_ms + 1000 * job->spec->walltime_s;
    return job->ended_ms;
}

static int64_t elapsed_s(const struct muster_job *job)
{
    return job->elapsed_ms / 1000;
}

static const char *cluster_of(const struct muster_job *job)
{
    return strchr(job->id, '.') + 1;
}

/* clang-format off */
TEXT(field_name, job->spec->name)
TEXT(field_user, job->owner)
TEXT(field_group, job->spec->group)
TEXT(field_account, job->spec->account)
TEXT(field_partition, job->spec->queue)
TEXT(field_dependency, job->spec->depend)
TEXT(field_comment, job->spec->remark)
TEXT(field_wckey, job->spec->project)
TEXT(field_directory, job->spec->directory)
TEXT(field_stdout, job->spec->output_path)
TEXT(field_stderr, job->spec->error_path)
TEXT(field_cluster, cluster_of(job))
TEXT(field_state_name, state_of(job)->name)
TEXT(field_state_code, state_of(job)->code)
TEXT(field_reason, reason_of(job))

MOMENT(field_submit_time, job->submitted_ms)
MOMENT(field_start_time, job->started_ms)
MOMENT(field_start_or_estimate, start_or_estimate_ms(job))
MOMENT(field_end_time, job->ended_ms)
MOMENT(field_end_or_deadline, end_or_deadline_ms(job))

ALWAYS(field_time_used, "%s", show_span(elapsed_s(job), false).text)
ALWAYS(field_elapsed, "%s", show_span(elapsed_s(job), true).text)
ALWAYS(field_elapsed_seconds, "%" PRId64, elapsed_s(job))
ALWAYS(field_cpu_time, "%s", show_span(elapsed_s(job) * job->ncpus, true).text)
ALWAYS(field_total_cpu, "%s", show_span(job->array ? 0 : job->cput_ms / 1000, true).text)
FIELD(field_time_limit, job->spec->walltime_s, "%s", show_span(job->spec->walltime_s, false).text)
FIELD(field_full_time_limit, job->spec->walltime_s, "%s",
      show_span(job->spec->walltime_s, true).text)
FIELD(field_time_left, job->spec->walltime_s, "%s",
      show_span(MAX(job->spec->walltime_s - elapsed_s(job), 0), false).text)

FIELD(field_cpus, job->ncpus, "%" PRId64, job->ncpus)
FIELD(field_gpus, job->ngpus, "gres:gpu:%" PRId64, job->ngpus / job->node_count)
FIELD(field_first_node, job->nodes, "%s", job->nodes[0].node)
FIELD(field_peak_memory, job->nodes, "%" PRId64 "K", job->peak_mem_bytes / KIB)
ALWAYS(field_node_count, "%" PRId64, job->node_count)
ALWAYS(field_memory, "%s", show_memory(job->mem_bytes / job->node_count).text)

ALWAYS(field_number, "%" PRId64, job->number)
FIELD(field_array_id, job->array || job->index >= 0, "%" PRId64, job->number)
ALWAYS(field_priority, "%" PRId64, 1025 + job->spec->priority) /* Slurm's are positive */
ALWAYS(field_requeue, "%d", !job->spec->runs_once)
ALWAYS(field_restarts, "%" PRId64, MAX(job->run_count - 1, 0))
ALWAYS(field_exit_code, "%d:%d", job->end == MUSTER_NOT_STARTED ? 1 : job->exit_code, job->signal)
/* clang-format on */

void field_constant(struct text *to, const void *row, const char *detail)
{
    (void)row;
    text_printf(to, "%s", detail);
}

static void add_ranges(struct text *to, const struct muster_range *ranges, size_t count)
{
    for (const struct muster_range *range = ranges; range < ranges + count; range++) {
        text_printf(to, "%s%" PRId64, range > ranges ? "," : "", range->first);
        if (range->last > range->first)
            text_printf(to, "-%" PRId64, range->last);
        if (range->last > range->first && range->step > 1)
            text_printf(to, ":%" PRId64, range->step);
    }
}

void field_index(struct text *to, const void *row, const char *detail)
{
    const struct muster_job *job = row;
    const struct muster_array *array = job->array;

    if (!array)
        text_printf(to, "%s", job->index >= 0 ? show_integer(job->index).text : detail);
    else if (array->pending_range_count > 0)
        add_ranges(to, array->pending, array->pending_range_count);
    else
        add_ranges(to, array->indices, array->index_range_count);
    if (array && array->max_running)
        text_printf(to, "%%%" PRId64, array->max_running);
}

void field_id(struct text *to, const void *row, const char *detail)
{
    const struct muster_job *job = row;

    text_printf(to, "%" PRId64, job->number);
    if (job->array || job->index >= 0) {
        text_printf(to, job->array ? "_[" : "_");
        field_index(to, job, detail);
        text_printf(to, "%s", job->array ? "]" : "");
    }
}

void field_nodes(struct text *to, const void *row, const char *detail)
{
    struct layout layout = layout_of_job(row);

    layout_print_nodes(to, &layout);
    text_printf(to, "%s", layout.nodes.count || !detail ? "" : detail);
    layout_free(&layout);
}

void field_nodes_or_reason(struct text *to, const void *row, const char *detail)
{
    if (is_pending(row) || !same(reason_of(row), "None"))
        text_printf(to, "(%s)", reason_of(row));
    else
        field_nodes(to, row, detail);
}

void field_tres(struct text *to, const void *row, const char *detail)
{
    const struct muster_job *job = row;

    (void)detail;
    text_printf(to, "cpu=%" PRId64 ",mem=%s,node=%" PRId64, MAX(job->ncpus, 1),
                show_memory(job->mem_bytes).text, job->node_count);
    if (job->ngpus)
        text_printf(to, ",gres/gpu=%" PRId64, job->ngpus);
}
