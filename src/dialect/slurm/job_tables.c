#include "dialect/slurm/job_tables.h"

#include "dialect/slurm/job_fields.h"

const struct field squeue_fields[] = {
    {'i', "JobArrayID,JobID", "JOBID", field_id},
    {'A', "", "JOBID", field_number},
    {'F', "ArrayJobID", "ARRAY_JOB_ID", field_number},
    {'K', "ArrayTaskID", "ARRAY_TASK_ID", field_index, "N/A"},
    {'j', "Name", "NAME", field_name},
    {'u', "UserName", "USER", field_user},
    {'g', "GroupName", "GROUP", field_group},
    {'a', "Account", "ACCOUNT", field_account, "(null)"},
    {'P', "Partition", "PARTITION", field_partition},
    {'q', "QOS", "QOS", field_constant, "normal"},
    {'T', "State", "STATE", field_state_name},
    {'t', "StateCompact", "ST", field_state_code},
    {'r', "Reason", "REASON", field_reason},
    {'R', "ReasonList", "NODELIST(REASON)", field_nodes_or_reason},
    {'N', "NodeList", "NODELIST", field_nodes},
    {'B', "BatchHost", "EXEC_HOST", field_first_node, "n/a"},
    {'Y', "SchedNodes", "SCHEDNODES", field_constant, "(null)"},
    {'D', "NumNodes", "NODES", field_node_count},
    {'C', "NumCPUs", "CPUS", field_cpus, "1"},
    {'m', "MinMemory", "MIN_MEMORY", field_memory},
    {'b', "tres-per-node,Gres", "TRES_PER_NODE", field_gpus, "N/A"},
    {0, "tres-alloc,tres", "TRES_ALLOC", field_tres},
    {'M', "TimeUsed", "TIME", field_time_used},
    {'l', "TimeLimit", "TIME_LIMIT", field_time_limit, "UNLIMITED"},
    {'L', "TimeLeft", "TIME_LEFT", field_time_left, "UNLIMITED"},
    {'V', "SubmitTime", "SUBMIT_TIME", field_submit_time},
    {'S', "StartTime", "START_TIME", field_start_or_estimate, "N/A"},
    {'e', "EndTime", "END_TIME", field_end_or_deadline, "N/A"},
    {'Q', "PriorityLong", "PRIORITY", field_priority},
    {'p', "Priority", "PRIORITY", field_priority},
    {'E', "Dependency", "DEPENDENCY", field_dependency, "(null)"},
    {'k', "Comment", "COMMENT", field_comment, "(null)"},
    {'w', "WCKey", "WCKEY", field_wckey, "(null)"},
    {'Z', "WorkDir", "WORK_DIR", field_directory, "(null)"},
    {0, "StdOut", "STDOUT", field_stdout},
    {0, "StdErr", "STDERR", field_stderr},
    {0, "RestartCnt", "RESTART_COUNT", field_restarts},
    {0}};

static bool is_step(const void *row)
{
    return ((const struct sacct_row *)row)->is_step;
}

static void sacct_id(struct text *to, const void *row, const char *detail)
{
    field_id(to, row, detail);
    text_printf(to, "%s", is_step(row) ? ".batch" : "");
}

/* Defines a field that shows `for_step` on a step's line. */
#define OF_JOB_ALONE(name, for_step)                                                               \
    static void sacct_##name(struct text *to, const void *row, const char *detail)                 \
    {                                                                                              \
        (is_step(row) ? field_constant : field_##name)(to, row, is_step(row) ? for_step : detail); \
    }

OF_JOB_ALONE(name, "batch")
OF_JOB_ALONE(partition, "")
OF_JOB_ALONE(user, "")
OF_JOB_ALONE(group, "")
OF_JOB_ALONE(directory, "")
OF_JOB_ALONE(comment, "")

const struct field sacct_fields[] = {
    {0, "JobID", "JobID", sacct_id, NULL, -12},
    {0, "JobIDRaw", "JobIDRaw", sacct_id, NULL, -12},
    {0, "JobName", "JobName", sacct_name, NULL, 10},
    {0, "Partition", "Partition", sacct_partition, NULL, 10},
    {0, "Account", "Account", field_account, NULL, 10},
    {0, "User", "User", sacct_user, NULL, 9},
    {0, "Group", "Group", sacct_group, NULL, 9},
    {0, "Cluster", "Cluster", field_cluster, NULL, 10},
    {0, "AllocCPUS", "AllocCPUS", field_cpus, NULL, 10},
    {0, "NCPUS", "NCPUS", field_cpus, NULL, 10},
    {0, "ReqCPUS", "ReqCPUS", field_cpus, NULL, 8},
    {0, "NNodes", "NNodes", field_node_count, NULL, 8},
    {0, "NodeList", "NodeList", field_nodes, "None assigned", 15},
    {0, "AllocTRES", "AllocTRES", field_tres, NULL, 10},
    {0, "ReqTRES", "ReqTRES", field_tres, NULL, 10},
    {0, "ReqMem", "ReqMem", field_memory, NULL, 10},
    {0, "MaxRSS", "MaxRSS", field_peak_memory, NULL, 10},
    {0, "State", "State", field_state_name, NULL, 10},
    {0, "Reason", "Reason", field_reason, NULL, 22},
    {0, "ExitCode", "ExitCode", field_exit_code, NULL, 8},
    {0, "Submit", "Submit", field_submit_time, NULL, 19},
    {0, "Start", "Start", field_start_time, "Unknown", 19},
    {0, "End", "End", field_end_time, "Unknown", 19},
    {0, "Elapsed", "Elapsed", field_elapsed, NULL, 10},
    {0, "ElapsedRaw", "ElapsedRaw", field_elapsed_seconds, NULL, 10},
    {0, "Timelimit,Time", "Timelimit", field_full_time_limit, "UNLIMITED", 10},
    {0, "CPUTime", "CPUTime", field_cpu_time, NULL, 10},
    {0, "TotalCPU", "TotalCPU", field_total_cpu, NULL, 10},
    {0, "Priority", "Priority", field_priority, NULL, 10},
    {0, "WorkDir", "WorkDir", sacct_directory, NULL, 20},
    {0, "Comment", "Comment", sacct_comment, NULL, 14},
    {0}};

/* Each letter is what comes before the field. One that shows nothing is left out. */
static const struct field job_record[] = {
    {0, "JobId", NULL, field_id},
    {' ', "ArrayJobId", NULL, field_array_id},
    {' ', "ArrayTaskId", NULL, field_index, ""},
    {' ', "JobName", NULL, field_name},
    {'\n', "UserId", NULL, field_user},
    {' ', "GroupId", NULL, field_group},
    {'\n', "Priority", NULL, field_priority},
    {' ', "Account", NULL, field_account, "(null)"},
    {'\n', "JobState", NULL, field_state_name},
    {' ', "Reason", NULL, field_reason},
    {' ', "Dependency", NULL, field_dependency, "(null)"},
    {'\n', "Requeue", NULL, field_requeue},
    {' ', "Restarts", NULL, field_restarts},
    {' ', "ExitCode", NULL, field_exit_code},
    {'\n', "RunTime", NULL, field_elapsed},
    {' ', "TimeLimit", NULL, field_full_time_limit, "UNLIMITED"},
    {'\n', "SubmitTime", NULL, field_submit_time},
    {'\n', "StartTime", NULL, field_start_or_estimate, "Unknown"},
    {' ', "EndTime", NULL, field_end_or_deadline, "Unknown"},
    {'\n', "Partition", NULL, field_partition},
    {'\n', "NodeList", NULL, field_nodes, "(null)"},
    {'\n', "BatchHost", NULL, field_first_node, ""},
    {'\n', "NumNodes", NULL, field_node_count},
    {' ', "NumCPUs", NULL, field_cpus},
    {'\n', "TRES", NULL, field_tres},
    {'\n', "MinMemoryNode", NULL, field_memory},
    {'\n', "WorkDir", NULL, field_directory},
    {'\n', "Comment", NULL, field_comment},
    {'\n', "StdErr", NULL, field_stderr},
    {'\n', "StdOut", NULL, field_stdout},
    {0}};

void describe_job(struct text *to, const struct muster_job *job, const char *line_break)
{
    for (const struct field *field = job_record; field->names; field++) {
        const char *before = field->letter == '\n' ? line_break : field->letter ? " " : "";
        struct text value = {0};

        field->show(&value, job, field->detail);
        if (value.size)
            text_printf(to, "%s%s=%s", before, field->names, make_printable(value.data));
        text_free(&value);
    }
}
