/* sacct_fields.c - sacct's columns, for a job and for its steps. */
#include <pwd.h>
#include <sys/param.h>

#include "dialect/slurm/job_fields.h"
#include "dialect/slurm/job_state.h"
#include "dialect/slurm/job_tables.h"
#include "dialect/slurm/spelling.h"

#define SACCT_FIELD(function) DEFINE_FIELD(static, function, struct sacct_row, line)
#define OF_JOBS(name)                                                                              \
    SACCT_FIELD(job_##name)                                                                        \
    {                                                                                              \
        if (!line->is_step)                                                                        \
            field_##name(to, line, display);                                                       \
    }
#define CONSTANT(function, for_job, for_step)                                                      \
    SACCT_FIELD(function)                                                                          \
    {                                                                                              \
        text_printf(to, "%s", line->is_step ? (for_step) : (for_job));                             \
    }

/* clang-format off */
OF_JOBS(comment)
OF_JOBS(cpu_waited)
OF_JOBS(cpu_waited_seconds)
OF_JOBS(directory)
OF_JOBS(features)
OF_JOBS(gid)
OF_JOBS(group)
OF_JOBS(memory)
OF_JOBS(partition)
OF_JOBS(priority)
OF_JOBS(qos)
OF_JOBS(reason)
OF_JOBS(uid)
OF_JOBS(user)
OF_JOBS(waited)
OF_JOBS(wckey)

CONSTANT(sacct_qos_number, "1", "")
CONSTANT(sacct_derived_exit_code, "0:0", "")
CONSTANT(sacct_zero_in_job, "0", "")
CONSTANT(sacct_zero_in_step, "", "0")
/* clang-format on */

SACCT_FIELD(sacct_raw_id)
{
    field_number(to, line, display);
    if (line->is_step)
        text_printf(to, ".%s", line->step ? show_integer(line->step->number).text : "batch");
}

SACCT_FIELD(step_first_node)
{
    if (line->step)
        text_printf(to, "%s", line->step->peak_node);
    else if (line->is_step)
        field_first_node(to, line, display);
}

SACCT_FIELD(sacct_peak_task)
{
    if (line->is_step)
        text_printf(to, "%s", show_integer(line->step ? line->step->peak_task : 0).text);
}

/* The job with what each of the step's tasks has used on average. */
static struct muster_job mean_task(const struct sacct_row *line)
{
    struct muster_job task = line->job;

    if (line->step) {
        task.cput_ms /= MAX(line->step->tasks, 1);
        task.peak_mem_bytes = line->step->all_peak_mem_bytes / MAX(line->step->tasks, 1);
    }
    return task;
}

SACCT_FIELD(sacct_mean_cpu)
{
    struct muster_job task = mean_task(line);

    if (line->is_step)
        field_total_cpu(to, &task, display);
}

SACCT_FIELD(sacct_mean_memory)
{
    struct muster_job task = mean_task(line);

    if (line->step)
        field_peak_memory(to, &task, display);
}

/* Only a step's sum is known, which is its least if it has one task. */
SACCT_FIELD(sacct_least_cpu)
{
    if (!line->step || line->step->tasks == 1)
        sacct_mean_cpu(to, line, display);
}

SACCT_FIELD(sacct_state)
{
    const struct slurm_state *state = state_of(&line->job);
    struct passwd entry, *deleter = NULL;
    char buffer[4096];

    if (!line->is_step && same(state->code, "CA") && *line->job.deleted_by)
        getpwnam_r(line->job.deleted_by, &entry, buffer, sizeof buffer, &deleter);
    field_step_state(to, line, display);
    if (deleter)
        text_printf(to, " by %u", deleter->pw_uid);
}

/* The signal that has stopped a job shows only on its script's line. */
SACCT_FIELD(sacct_exit_code)
{
    if (!line->is_step && list_has("CA,TO", state_of(&line->job)->code))
        text_printf(to, "0:0");
    else
        field_exit_code(to, line, display);
}

SACCT_FIELD(sacct_start)
{
    field_start_time(to, line, display);
    if (!line->job.started_ms)
        field_end_time(to, line, display);
    if (to->size == 0)
        text_printf(to, "Unknown");
}

SACCT_FIELD(sacct_time_limit)
{
    if (!line->is_step && !line->job.spec->walltime_s)
        text_printf(to, "UNLIMITED");
    else if (!line->is_step)
        field_full_time_limit(to, line, display);
}

SACCT_FIELD(sacct_limit_minutes)
{
    (line->job.spec->walltime_s && !line->is_step ? field_limit_minutes
                                                  : sacct_time_limit)(to, line, display);
}

SACCT_FIELD(sacct_requested_cpus)
{
    (line->is_step ? field_cpus : field_requested_cpus)(to, line, display);
}

SACCT_FIELD(sacct_allocated_nodes)
{
    text_printf(to, "%s", show_integer(line->job.nodes ? line->job.node_count : 0).text);
}

SACCT_FIELD(sacct_allocated_tres)
{
    if (line->job.nodes)
        add_sorted_tres(to, &line->job, !line->is_step, display);
}

SACCT_FIELD(sacct_requested_tres)
{
    if (!line->is_step)
        add_sorted_tres(to, &line->job, true, display);
}

SACCT_FIELD(sacct_return_code)
{
    text_printf(to, "%d", line->job.exit_code);
}

SACCT_FIELD(sacct_exit_status)
{
    text_printf(to, line->job.signal ? "SIGNALED" : line->job.exit_code ? "ERROR" : "SUCCESS");
}

/* clang-format off */
const struct field sacct_fields[] = {
    {"Account", field_account, .width = 10},
    {"AdminComment", .width = 15},
    {"AllocCPUS", field_cpus, .width = 10},
    {"AllocNodes", sacct_allocated_nodes, .width = 10},
    {"AllocTRES", sacct_allocated_tres, .width = 10},
    {"AssocID", NULL, "0", .width = 7},
    {"AveCPU", sacct_mean_cpu, .width = 10},
    {"AveCPUFreq", sacct_zero_in_step, .width = 10},
    {"AveDiskRead", .width = 14},
    {"AveDiskWrite", .width = 14},
    {"AvePages", .width = 10},
    {"AveRSS", sacct_mean_memory, .width = 10},
    {"AveVMSize", .width = 10},
    {"BlockID", .width = 16},
    {"Cluster", field_cluster, .width = 10},
    {"Comment", job_comment, .width = 14},
    {"Constraints", job_features, .width = 19},
    {"ConsumedEnergy", sacct_zero_in_step, .width = 14},
    {"ConsumedEnergyRaw", sacct_zero_in_step, .width = 17},
    {"Container", .width = 19},
    {"CPUTime", field_cpu_time, .width = 10},
    {"CPUTimeRAW", field_cpu_seconds, .width = 10},
    {"DBIndex", field_number, .width = 10},
    {"DerivedExitCode", sacct_derived_exit_code, .width = 15},
    {"Elapsed", field_elapsed, .width = 10},
    {"ElapsedRaw", field_elapsed_seconds, .width = 10},
    {"Eligible", field_eligible_time, "Unknown", .width = 19},
    {"End", field_end_time, "Unknown", .width = 19},
    {"ExitCode", sacct_exit_code, .width = 8},
    {"Flags", .width = 19},
    {"GID", job_gid, .width = 6},
    {"Group", job_group, .width = 9},
    {"JobID", field_step_id, .width = -12},
    {"JobIDRaw", sacct_raw_id, .width = -12},
    {"JobName", field_step_name, .width = 10},
    {"Layout", .width = 9},
    {"MaxDiskRead", .width = 12},
    {"MaxDiskReadNode", .width = 15},
    {"MaxDiskReadTask", .width = 15},
    {"MaxDiskWrite", .width = 12},
    {"MaxDiskWriteNode", .width = 16},
    {"MaxDiskWriteTask", .width = 16},
    {"MaxPages", .width = 8},
    {"MaxPagesNode", .width = 12},
    {"MaxPagesTask", .width = 14},
    {"MaxRSS", field_peak_memory, .width = 10},
    {"MaxRSSNode", step_first_node, .width = 10},
    {"MaxRSSTask", sacct_peak_task, .width = 10},
    {"MaxVMSize", .width = 10},
    {"MaxVMSizeNode", .width = 14},
    {"MaxVMSizeTask", .width = 14},
    {"McsLabel", .width = 12},
    {"MinCPU", sacct_least_cpu, .width = 10},
    {"MinCPUNode", step_first_node, .width = 10},
    {"MinCPUTask", sacct_zero_in_step, .width = 10},
    {"NCPUS", field_cpus, .width = 10},
    {"NNodes", field_node_count, .width = 8},
    {"NodeList", field_step_nodes, "None assigned", .width = 15},
    {"NTasks", field_step_tasks, .width = 8},
    {"Partition", job_partition, .width = 10},
    {"Priority", job_priority, .width = 10},
    {"QOS", job_qos, .width = 10},
    {"QOSRAW", sacct_qos_number, .width = 6},
    {"Reason", job_reason, .width = 22},
    {"ReqCPUFreq", NULL, "Unknown", .width = 10},
    {"ReqCPUFreqGov", NULL, "Unknown", .width = 13},
    {"ReqCPUFreqMax", NULL, "Unknown", .width = 13},
    {"ReqCPUFreqMin", NULL, "Unknown", .width = 13},
    {"ReqCPUS", sacct_requested_cpus, .width = 8},
    {"ReqMem", job_memory, .width = 10},
    {"ReqNodes", field_node_count, .width = 8},
    {"ReqTRES", sacct_requested_tres, .width = 10},
    {"Reservation", .width = 20},
    {"ReservationId", .width = 8},
    {"Reserved", job_waited, .width = 10},
    {"ResvCPU", job_cpu_waited, .width = 10},
    {"ResvCPURAW", job_cpu_waited_seconds, .width = 10},
    {"Start", sacct_start, .width = 19},
    {"State", sacct_state, .width = 10},
    {"Submit", field_submit_time, .width = 19},
    {"SubmitLine", .width = 20},
    {"Suspended", field_suspended, .width = 10},
    {"SystemComment", .width = 15},
    {"SystemCPU", NULL, "00:00:00", .width = 10},
    {"Timelimit", sacct_time_limit, .width = 10},
    {"TimelimitRaw", sacct_limit_minutes, .width = 10},
    {"TotalCPU", field_total_cpu, .width = 10},
    {"TRESUsageInAve", .width = 14},
    {"TRESUsageInMax", .width = 14},
    {"TRESUsageInMaxNode", .width = 18},
    {"TRESUsageInMaxTask", .width = 18},
    {"TRESUsageInMin", .width = 14},
    {"TRESUsageInMinNode", .width = 18},
    {"TRESUsageInMinTask", .width = 18},
    {"TRESUsageInTot", .width = 14},
    {"TRESUsageOutAve", .width = 15},
    {"TRESUsageOutMax", .width = 15},
    {"TRESUsageOutMaxNode", .width = 19},
    {"TRESUsageOutMaxTask", .width = 19},
    {"TRESUsageOutMin", .width = 15},
    {"TRESUsageOutMinNode", .width = 19},
    {"TRESUsageOutMinTask", .width = 19},
    {"TRESUsageOutTot", .width = 15},
    {"UID", job_uid, .width = 6},
    {"User", job_user, .width = 9},
    {"UserCPU", NULL, "00:00:00", .width = 10},
    {"WCKey", job_wckey, .width = 10},
    {"WCKeyID", sacct_zero_in_job, .width = 10},
    {"WorkDir", job_directory, .width = 20},
    {0}};

const struct field sacct_members[] = {
    {"account", field_account},
    {"#allocation_nodes", sacct_allocated_nodes},
    {"#array.job_id", field_array_id, "0"},
    {"array.task", field_pending_indices},
    {"#array.task_id", field_element_index},
    {"cluster", field_cluster},
    {"comment.job", field_comment},
    {"constraints", field_features},
    {"#exit_code.return_code", sacct_return_code},
    {"exit_code.status", sacct_exit_status},
    {"group", field_group},
    {"#job_id", field_number},
    {"name", field_name},
    {"nodes", field_nodes, "None assigned"},
    {"partition", field_partition},
    {"#priority", field_priority},
    {"qos", field_qos},
    {"#required.CPUs", field_requested_cpus},
    {"#required.memory", field_min_memory},
    {"state.current", field_state_name},
    {"state.reason", field_reason},
    {"#time.elapsed", field_elapsed},
    {"#time.eligible", field_eligible_time, "0"},
    {"#time.end", field_end_time, "0"},
    {"#time.limit", field_limit_minutes},
    {"#time.start", field_start_time, "0"},
    {"#time.submission", field_submit_time},
    {"#time.suspended", field_suspended},
    {"#time.system.seconds", NULL, "0"},
    {"#time.user.seconds", field_total_cpu},
    {"#time.total.seconds", field_total_cpu},
    {"=tres.allocated", sacct_allocated_tres},
    {"=tres.requested", sacct_requested_tres},
    {"user", field_user},
    {"wckey.wckey", field_wckey},
    {"working_directory", field_directory},
    {0}};
/* clang-format on */
