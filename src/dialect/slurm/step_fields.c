/* step_fields.c - a step as Slurm would describe it. */
#include <inttypes.h>
#include <sys/param.h>

#include "dialect/slurm/job_fields.h"
#include "dialect/slurm/job_state.h"
#include "dialect/slurm/job_tables.h"
#include "dialect/slurm/spelling.h"

#define STEP_FIELD(linkage, function) DEFINE_FIELD(linkage, function, struct sacct_row, line)

struct sacct_row batch_step_of(const struct muster_job *job)
{
    struct sacct_row step = {*job, true};

    step.job.mem_bytes = job->mem_bytes_per_cpu ? job->mem_bytes_per_cpu * job->nodes[0].ncpus
                                                : job->mem_bytes / job->node_count;
    step.job.ncpus = job->nodes[0].ncpus;
    step.job.ngpus /= job->node_count;
    step.job.node_count = 1;
    step.job.submitted_ms = job->started_ms;
    return step;
}

/* One whose end was never heard of has been lost with its job's first node. */
struct sacct_row row_of_step(const struct muster_job *job, const struct muster_job_step *step)
{
    static const enum muster_end ends[] = {[MUSTER_STEP_EXITED] = MUSTER_EXITED,
                                           [MUSTER_STEP_TIMED_OUT] = MUSTER_OUT_OF_WALLTIME,
                                           [MUSTER_STEP_OUT_OF_MEMORY] = MUSTER_OUT_OF_MEMORY};
    struct sacct_row row = {*job, true, step};
    int64_t job_until_ms = job->started_ms + job->elapsed_ms + job->suspended_ms;

    row.job.ncpus = step->ncpus;
    row.job.mem_bytes = step->mem_bytes;
    row.job.ngpus = step->ngpus;
    row.job.node_count = step->node_count;
    row.job.submitted_ms = row.job.started_ms = step->started_ms;
    row.job.elapsed_ms =
        step->elapsed_ms || step->end ? step->elapsed_ms : MAX(job_until_ms - step->started_ms, 0);
    row.job.cput_ms = step->cput_ms;
    row.job.peak_mem_bytes = step->peak_mem_bytes;
    row.job.exit_code = step->exit_code;
    row.job.signal = step->signal;
    row.job.deleted = false;
    if (step->end || job->state == MUSTER_FINISHED) {
        row.job.state = MUSTER_FINISHED;
        row.job.ended_ms = step->started_ms + row.job.elapsed_ms;
        row.job.end = step->end <= MUSTER_STEP_OUT_OF_MEMORY ? ends[step->end] : MUSTER_EXITED;
    }
    return row;
}

STEP_FIELD(extern, field_step_id)
{
    field_id(to, line, display);
    if (line->step)
        text_printf(to, ".%" PRId64 "%s", line->step->number, line->step->count > 1 ? "+" : "");
    else if (line->is_step)
        text_printf(to, ".batch");
}

STEP_FIELD(extern, field_step_name)
{
    if (line->step && line->step->count > 1)
        text_printf(to, "%" PRId64 " steps", line->step->count);
    else
        text_printf(to, "%s",
                    line->step      ? line->step->name
                    : line->is_step ? "batch"
                                    : line->job.spec->name);
}

STEP_FIELD(extern, field_step_nodes)
{
    if (line->step)
        text_printf(to, "%s", line->step->nodes);
    else
        field_nodes(to, line, display);
}

STEP_FIELD(extern, field_step_tasks)
{
    if (line->is_step)
        text_printf(to, "%" PRId64, line->step ? line->step->tasks : 1);
}

/* Whatever has ended a job from outside has cancelled its script. */
STEP_FIELD(extern, field_step_state)
{
    const struct slurm_state *state = state_of(&line->job);

    text_printf(to, "%s",
                line->is_step && !line->step && list_has("TO,NF", state->code) ? "CANCELLED"
                                                                               : state->name);
}

STEP_FIELD(static, step_limit)
{
    if (line->step && line->step->time_limit_s)
        text_printf(to, "%s", show_span(line->step->time_limit_s, false).text);
}

STEP_FIELD(static, step_full_limit)
{
    if (line->step && line->step->time_limit_s)
        text_printf(to, "%s", show_span(line->step->time_limit_s, true).text);
}

STEP_FIELD(static, step_tres)
{
    add_sorted_tres(to, &line->job, false, display);
}

STEP_FIELD(static, step_distribution)
{
    int64_t plane = line->step ? line->step->plane : 0;

    text_printf(to, "%s",
                !line->step ? "Unknown"
                : plane > 1 ? "Plane"
                : plane     ? "Cyclic"
                            : "Block");
}

STEP_FIELD(static, step_origin)
{
    if (line->step)
        text_printf(to, "%s:%" PRId64, line->step->submit_host, line->step->submit_pid);
}

/* clang-format off */
const struct field step_fields[] = {
    {"StepId", field_step_id, NULL, "STEPID", 'i'},
    {"StepName,Name", field_step_name, NULL, "NAME", 'j'},
    {"Partition", field_partition, NULL, "PARTITION", 'P'},
    {"UserName", field_user, NULL, "USER", 'u'},
    {"UserId", field_uid, NULL, "UID", 'U'},
    {"TimeUsed", field_time_used, NULL, "TIME", 'M'},
    {"TimeLimit", step_limit, "UNLIMITED", "TIME_LIMIT", 'l'},
    {"StartTime", field_start_time, NULL, "START_TIME", 'S'},
    {"Nodes", field_step_nodes, NULL, "NODELIST", 'N'},
    {"NumTasks", field_step_tasks, NULL, "TASKS", 'A'},
    {"tres-per-node", field_gres_per_node, "N/A", "TRES_PER_NODE", 'b'},
    {"NumCPUs", field_cpus, NULL, "NUM_CPUS"},
    {"JobId", field_number, NULL, "JOB_ID"},
    {"StepState", field_step_state, NULL, "STATE"},
    {0}};

const struct field step_record[] = {
    {"StepId=", field_step_id},
    {" UserId=", field_uid},
    {" StartTime=", field_start_time},
    {" TimeLimit=", step_full_limit, "UNLIMITED"},
    {"\nState=", field_step_state},
    {" Partition=", field_partition},
    {" NodeList=", field_step_nodes},
    {"\nNodes=", field_node_count},
    {" CPUs=", field_cpus},
    {" Tasks=", field_step_tasks},
    {" Name=", field_step_name},
    {" Network=", NULL, "(null)"},
    {"\nTRES=", step_tres},
    {"\nResvPorts=", NULL, "(null)"},
    {"\nCPUFreqReq=", NULL, "Default"},
    {" Dist=", step_distribution},
    {"\nSrunHost:Pid=", step_origin, "(null):0"},
    {0}};
/* clang-format on */
