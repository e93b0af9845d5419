/* squeue.c - list jobs. */
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/user.h"
#include "dialect/slurm/columns.h"
#include "cli/slurm/elements.h"
#include "dialect/slurm/job_fields.h"
#include "cli/slurm/selection.h"
#include "cli/slurm/slurm.h"

#define UNUSED_ATTRIBUTES                                                                          \
    "comment,Variable_List,argument_list,exec_vnode,Job_Owner,server,mtime,qtime,Mail_Points,"     \
    "Join_Path,Rerunable,Resource_List.select,starter,umask"
#define PLAIN "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R"
#define LONG "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R"
#define STARTS "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R"

static const struct field fields[] = {
    {'i', "JobArrayID,JobID", "JOBID", job_id},
    {'A', "", "JOBID", job_array_id},
    {'F', "ArrayJobID", "ARRAY_JOB_ID", job_array_id},
    {'K', "ArrayTaskID", "ARRAY_TASK_ID", job_index, "N/A"},
    {'j', "Name", "NAME", job_text, "Job_Name"},
    {'u', "UserName", "USER", job_text, "euser"},
    {'g', "GroupName", "GROUP", job_text, "egroup"},
    {'a', "Account", "ACCOUNT", job_text, "Account_Name=(null)"},
    {'P', "Partition", "PARTITION", job_text, "queue"},
    {'q', "QOS", "QOS", job_constant, "normal"},
    {'T', "State", "STATE", job_state_name},
    {'t', "StateCompact", "ST", job_state_code},
    {'r', "Reason", "REASON", job_reason},
    {'R', "ReasonList", "NODELIST(REASON)", job_nodes_or_reason},
    {'N', "NodeList", "NODELIST", job_nodes},
    {'B', "BatchHost", "EXEC_HOST", job_first_node, "n/a"},
    {'Y', "SchedNodes", "SCHEDNODES", job_constant, "(null)"},
    {'D', "NumNodes", "NODES", job_node_count},
    {'C', "NumCPUs", "CPUS", job_number, "Resource_List.ncpus=1"},
    {'m', "MinMemory", "MIN_MEMORY", job_memory},
    {'b', "tres-per-node,Gres", "TRES_PER_NODE", job_gpus, "N/A"},
    {0, "tres-alloc,tres", "TRES_ALLOC", job_resources},
    {'M', "TimeUsed", "TIME", job_span, "resources_used.walltime=0:00"},
    {'l', "TimeLimit", "TIME_LIMIT", job_span, "Resource_List.walltime=UNLIMITED"},
    {'L', "TimeLeft", "TIME_LEFT", job_time_left, "UNLIMITED"},
    {'V', "SubmitTime", "SUBMIT_TIME", job_moment, "ctime"},
    {'S', "StartTime", "START_TIME", job_start, "N/A"},
    {'e', "EndTime", "END_TIME", job_end, "N/A"},
    {'Q', "PriorityLong", "PRIORITY", job_priority},
    {'p', "Priority", "PRIORITY", job_priority},
    {'E', "Dependency", "DEPENDENCY", job_text, "depend=(null)"},
    {'k', "Comment", "COMMENT", job_text, "remark=(null)"},
    {'w', "WCKey", "WCKEY", job_text, "project=(null)"},
    {'Z', "WorkDir", "WORK_DIR", job_text, "directory=(null)"},
    {0, "StdOut", "STDOUT", job_path, "Output_Path"},
    {0, "StdErr", "STDERR", job_path, "Error_Path"},
    {0, "RestartCnt", "RESTART_COUNT", job_restarts},
    {0}};

static const struct option_row rows[] = {
    {"jobs", 'j', VALUE},     {"user", 'u', VALUE},    {"users", 0, VALUE, .same_as = "user"},
    {"me", 0, FLAG},          {"account", 'A', VALUE}, {"partition", 'p', VALUE},
    {"name", 'n', VALUE},     {"state", 't', VALUE},   {"states", 0, VALUE, .same_as = "state"},
    {"nodelist", 'w', VALUE}, {"array", 'r', FLAG},    {"all", 'a', FLAG},
    {"format", 'o', VALUE},   {"Format", 'O', VALUE},  {"long", 'l', FLAG},
    {"start", 0, FLAG},       {"noheader", 'h', FLAG}, {"sort", 'S', VALUE}};

static void add(void *listing, const struct muster_object *job)
{
    listing_add(listing, job);
}

static void add_split(void *listing, const struct muster_object *job)
{
    if (!muster_get(job, "array"))
        listing_add(listing, job);
    else if (!same(text_of(job, "array_indices_remaining", "-"), "-"))
        list_pending_elements(listing, job);
}

static void choose_columns(struct columns *columns, const struct options *options)
{
    const char *usual = given(options, "start")   ? STARTS
                        : given(options, "long")  ? LONG
                        : getenv("SQUEUE_FORMAT") ? getenv("SQUEUE_FORMAT")
                                                  : PLAIN;

    if (given(options, "Format"))
        columns_from_names(columns, fields, given(options, "Format"));
    else
        columns_from_letters(columns, fields, given_or(options, "format", usual));
}

static bool needs_estimates(const struct columns *columns)
{
    for (size_t i = 0; i < columns->count; i++)
        if (columns->all[i].field && strchr("Se", columns->all[i].field->letter))
            return true;
    return false;
}

static int run(struct muster *muster, int argc, char **argv)
{
    struct options options = OPTIONS(rows);
    struct user_name me = user_name(geteuid());
    struct columns columns = {0}, order = {0};
    struct listing listing = listing_new(&columns, &order);

    if (*options_read(&options, argc, argv, false))
        usage_error(&squeue);
    give(&options, "state", given(&options, "start") ? "PD" : NULL);

    struct selection selection = {&options,
                                  given(&options, "jobs"),
                                  given(&options, "me") ? me.text : given(&options, "user"),
                                  names_an_end(given_or(&options, "state", "")),
                                  .visit = add,
                                  &listing};

    /* Only the heads know the elements that were cancelled before they started. */
    selection.splits_arrays = given(&options, "array") && selection.history;
    if (given(&options, "array"))
        selection.visit = add_split;

    choose_columns(&columns, &options);
    columns_from_order(&order, fields, given_or(&options, "sort", "P,t,-p"));
    columns_from_order(&order, fields, "i");
    selection.without = needs_estimates(&columns) || needs_estimates(&order) ? UNUSED_ATTRIBUTES
                                                                             : UNUSED_ATTRIBUTES
                            ",estimated.start_time";

    bool is_unknown =
        select_jobs(muster, &selection) && selection.ids && !strchr(selection.ids, ',');

    if (is_unknown)
        fputs(UNKNOWN_JOB, stderr);
    if (!is_unknown && !given(&options, "noheader")) {
        if (given(&options, "long"))
            fputs(ctime_r(&(time_t){time(NULL)}, (char[32]){""}), stdout);
        columns_print(&columns, NULL);
    }
    listing_print(&listing);
    columns_free(&columns);
    columns_free(&order);
    return is_unknown;
}

const struct command squeue = {
    "squeue",
    "usage: squeue [-j JOB,...] [-u USER,... | --me] [-p PARTITION,...] [-t STATE,...] [-n "
    "NAME,...]\n"
    "              [-A ACCOUNT,...] [-w NODES] [-r] [-l | --start | -o FORMAT | -O FIELDS] [-h] "
    "[-S ORDER]\n"
    "-r gives each element of an array a line, and -t all includes finished jobs.\n"
    "example: squeue --me -o '%.10i %.20j %.2t %.10M %R'\n",
    run,
};
