#include "dialect/slurm/job_fields.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "dialect/slurm/layout.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/spelling.h"

enum {
    PENDING,
    RUNNING,
    SUSPENDED,
    COMPLETING,
    COMPLETED,
    CANCELLED,
    FAILED,
    TIMEOUT,
    NODE_FAIL,
    OUT_OF_MEMORY,
};

/* The last few never occur here, but scripts ask for them. */
static const struct job_state states[] = {
    {"PENDING", "PD"},   {"RUNNING", "R"},         {"SUSPENDED", "S"},    {"COMPLETING", "CG"},
    {"COMPLETED", "CD"}, {"CANCELLED", "CA"},      {"FAILED", "F"},       {"TIMEOUT", "TO"},
    {"NODE_FAIL", "NF"}, {"OUT_OF_MEMORY", "OOM"}, {"CONFIGURING", "CF"}, {"PREEMPTED", "PR"},
    {"REQUEUED", "RQ"},  {"BOOT_FAIL", "BF"},      {"DEADLINE", "DL"},    {"ALL", "ALL"}};

static int end_of(const struct muster_object *job)
{
    int64_t status = number_of(job, "Exit_status", INT32_MIN);

    if (muster_get(job, "deleted") || status == INT32_MIN)
        return CANCELLED;
    if (status == -28 || status == -29)
        return TIMEOUT;
    return status == -27 ? OUT_OF_MEMORY : status == -4 ? NODE_FAIL : status ? FAILED : COMPLETED;
}

const struct job_state *state_of(const struct muster_object *job)
{
    char letter = *text_of(job, "job_state", "Q");

    return &states[letter == 'R'                    ? RUNNING
                   : letter == 'S'                  ? SUSPENDED
                   : letter == 'E'                  ? COMPLETING
                   : letter == 'F' || letter == 'X' ? end_of(job)
                                                    : PENDING];
}

static const struct job_state *state_called(const char *name)
{
    ARRAY_EACH (state, states)
        if (same_ignoring_case(state->name, name) || same_ignoring_case(state->code, name))
            return state;
    fatal(EXIT_FAILURE, "Invalid job state specified: %s", name);
}

void check_states(const char *list)
{
    EACH_ITEM (item, list)
        state_called(item.text);
}

bool names_an_end(const char *list)
{
    EACH_ITEM (item, list)
        if (state_called(item.text) >= &states[COMPLETED])
            return true;
    return false;
}

/* If there is none, shows what stands for it. */
static const struct muster_value *value_for(struct text *to, const void *job, const char *detail)
{
    size_t length = strcspn(detail, "=");
    char name[64];

    snprintf(name, sizeof name, "%.*s", (int)length, detail);

    const struct muster_value *value = muster_get(job, name);

    if (!value && detail[length])
        text_printf(to, "%s", detail + length + 1);
    return value;
}

#define VALUE_FIELD(name, ...)                                                                     \
    JOB_FIELD(name)                                                                                \
    {                                                                                              \
        const struct muster_value *value = value_for(to, job, detail);                             \
        if (value)                                                                                 \
            text_printf(to, __VA_ARGS__);                                                          \
    }

VALUE_FIELD(job_text, "%s", value->text)
VALUE_FIELD(job_path, "%s", value->text + strcspn(value->text, "/"))
VALUE_FIELD(job_number, "%" PRId64, value->number)
VALUE_FIELD(job_moment, "%s", show_moment(value->number).text)
VALUE_FIELD(job_span, "%s", show_span(value->number, false).text)
VALUE_FIELD(job_full_span, "%s", show_span(value->number, true).text)
VALUE_FIELD(job_kilobytes, "%" PRId64 "K", value->number / KIB)

static struct layout layout_of(const void *job)
{
    return layout_parse(state_of(job) == &states[PENDING] ? "" : text_of(job, "exec_host", ""), 1);
}

JOB_FIELD(job_nodes)
{
    struct layout layout = layout_of(job);

    layout_print_nodes(to, &layout);
    text_printf(to, "%s", layout.nodes.count || !detail ? "" : detail);
    layout_free(&layout);
}

JOB_FIELD(job_first_node)
{
    struct layout layout = layout_of(job);

    text_printf(to, "%s", layout.nodes.count ? layout.nodes.all[0] : detail);
    layout_free(&layout);
}

JOB_FIELD(job_index)
{
    const char *most = text_of(job, "max_run_subjobs", NULL);
    const char *indices =
        text_of(job, "array_indices_remaining", text_of(job, "array_index", detail));

    text_printf(to, "%s%s%s",
                same(indices, "-") ? text_of(job, "array_indices_submitted", "") : indices,
                most ? "%" : "", most ? most : "");
}

JOB_FIELD(job_start)
{
    int64_t start_ms =
        state_of(job) != &states[PENDING]
            ? number_of(job, "stime", 0)
            : number_of(job, "estimated.start_time", number_of(job, "Execution_Time", 0));

    text_printf(to, "%s", start_ms ? show_moment(start_ms).text : detail);
}

JOB_FIELD(job_end)
{
    int64_t limit_ms = 1000 * number_of(job, "Resource_List.walltime", 0);
    bool is_timed = limit_ms && state_of(job) == &states[RUNNING];
    int64_t end_ms =
        number_of(job, "obittime", is_timed ? number_of(job, "stime", 0) + limit_ms : 0);

    text_printf(to, "%s", end_ms ? show_moment(end_ms).text : detail);
}

/* Chunks that may lie anywhere could all be on one node. */
static int64_t node_count(const void *job)
{
    struct layout layout = layout_of(job);
    int64_t count = (int64_t)layout.nodes.count;

    layout_free(&layout);
    if (!count && starts_with(text_of(job, "Resource_List.place", ""), "scatter"))
        count = number_of(job, "Resource_List.nodect", 1);
    return MAX(count, 1);
}

JOB_FIELD(job_gpus)
{
    int64_t gpus = number_of(job, "Resource_List.ngpus", 0);

    if (gpus)
        text_printf(to, "gres:gpu:%" PRId64, gpus / node_count(job));
    else
        text_printf(to, "%s", detail);
}

JOB_FIELD(job_constant)
{
    (void)job;
    text_printf(to, "%s", detail);
}

JOB_FIELD(job_id)
{
    (void)detail;
    text_printf(to, "%s", slurm_id(((const struct muster_object *)job)->name).text);
    if (muster_get(job, "array")) {
        text_printf(to, "_[");
        job_index(to, job, "");
        text_printf(to, "]");
    }
}

static const char *reason_of(const void *job)
{
    static const char *const reasons[][2] = {
        {"resources", "Resources"},          {"suspended_job", "Resources"},
        {"reservation", "Priority"},         {"strict_order", "Priority"},
        {"limit", "QOSResourceLimit"},       {"nodes_out_of_service", "ReqNodeNotAvail"},
        {"provisioning", "Resources"},       {"queue_stopped", "PartitionDown"},
        {"scheduling_off", "PartitionDown"}, {"dependency", "Dependency"},
        {"start_time", "BeginTime"},         {"array", "JobArrayTaskLimit"}};
    const struct job_state *state = state_of(job);
    const char *blocker = state == &states[PENDING] ? text_of(job, "blocker", "") : "";

    if (same(blocker, "hold"))
        return same(text_of(job, "Hold_Types", "u"), "u") ? "JobHeldUser" : "JobHeldAdmin";
    for (size_t i = 0; i < COUNT(reasons); i++)
        if (same(reasons[i][0], blocker))
            return reasons[i][1];
    return state == &states[FAILED]          ? "NonZeroExitCode"
           : state == &states[TIMEOUT]       ? "TimeLimit"
           : state == &states[OUT_OF_MEMORY] ? "OutOfMemory"
                                             : "None";
}

JOB_FIELD(job_nodes_or_reason)
{
    if (state_of(job) == &states[PENDING] || !same(reason_of(job), "None"))
        text_printf(to, "(%s)", reason_of(job));
    else
        job_nodes(to, job, detail);
}

JOB_FIELD(job_time_left)
{
    int64_t left_s =
        number_of(job, "Resource_List.walltime", 0) - number_of(job, "resources_used.walltime", 0);

    text_printf(to, "%s",
                muster_get(job, "Resource_List.walltime") ? show_span(MAX(left_s, 0), false).text
                                                          : detail);
}

JOB_FIELD(job_exit_code)
{
    int64_t status = number_of(job, "Exit_status", 0);

    (void)detail;
    text_printf(to, "%" PRId64 ":%" PRId64,
                status > 255   ? 0
                : status == -1 ? 1
                               : MAX(status, 0),
                status > 255 ? status - 256 : 0);
}

JOB_FIELD(job_resources)
{
    (void)detail;
    text_printf(to, "cpu=%s,mem=%s,node=%" PRId64, text_of(job, "Resource_List.ncpus", "1"),
                show_memory(number_of(job, "Resource_List.mem", 0)).text, node_count(job));
    if (muster_get(job, "Resource_List.ngpus"))
        text_printf(to, ",gres/gpu=%s", text_of(job, "Resource_List.ngpus", ""));
}

#define PLAIN_FIELD(name, ...)                                                                     \
    JOB_FIELD(name)                                                                                \
    {                                                                                              \
        (void)detail;                                                                              \
        text_printf(to, __VA_ARGS__);                                                              \
    }

PLAIN_FIELD(job_array_id, "%lld", strtoll(((const struct muster_object *)job)->name, NULL, 10))
PLAIN_FIELD(job_state_name, "%s", state_of(job)->name)
PLAIN_FIELD(job_state_code, "%s", state_of(job)->code)
PLAIN_FIELD(job_reason, "%s", reason_of(job))
PLAIN_FIELD(job_node_count, "%" PRId64, node_count(job))
PLAIN_FIELD(job_memory, "%s",
            show_memory(number_of(job, "Resource_List.mem", 0) / node_count(job)).text)
PLAIN_FIELD(job_priority, "%" PRId64,
            1025 + number_of(job, "Priority", 0)) /* Slurm's are positive */
PLAIN_FIELD(job_restarts, "%" PRId64, MAX(number_of(job, "run_count", 0) - 1, 0))
PLAIN_FIELD(job_cpu_time, "%s",
            show_span(number_of(job, "resources_used.walltime", 0) *
                          number_of(job, "Resource_List.ncpus", 0),
                      true)
                .text)
