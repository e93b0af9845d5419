/* sacct.c - list jobs that have run, from the heads' history. */
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/user.h"
#include "dialect/slurm/columns.h"
#include "dialect/slurm/job_fields.h"
#include "cli/slurm/selection.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/spelling.h"

#define PLAIN "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode"

#define STEP ".batch"

/* The fields that jobs share take it for its job. */
struct row {
    struct muster_object job;
    bool is_step; /* a script is its job's one step */
};

static bool is_step(const void *row)
{
    return ((const struct row *)row)->is_step;
}

static JOB_FIELD(id_with_step)
{
    job_id(to, job, detail);
    text_printf(to, "%s", is_step(job) ? STEP : "");
}

static JOB_FIELD(name_or_step)
{
    (is_step(job) ? job_constant : job_text)(to, job, is_step(job) ? "batch" : detail);
}

static JOB_FIELD(of_job_alone)
{
    if (!is_step(job))
        job_text(to, job, detail);
}

static const struct field fields[] = {
    {0, "JobID", "JobID", id_with_step, NULL, -12},
    {0, "JobIDRaw", "JobIDRaw", id_with_step, NULL, -12},
    {0, "JobName", "JobName", name_or_step, "Job_Name", 10},
    {0, "Partition", "Partition", of_job_alone, "queue", 10},
    {0, "Account", "Account", job_text, "Account_Name", 10},
    {0, "User", "User", of_job_alone, "euser", 9},
    {0, "Group", "Group", of_job_alone, "egroup", 9},
    {0, "Cluster", "Cluster", job_text, "server", 10},
    {0, "AllocCPUS", "AllocCPUS", job_number, "Resource_List.ncpus", 10},
    {0, "NCPUS", "NCPUS", job_number, "Resource_List.ncpus", 10},
    {0, "ReqCPUS", "ReqCPUS", job_number, "Resource_List.ncpus", 8},
    {0, "NNodes", "NNodes", job_node_count, NULL, 8},
    {0, "NodeList", "NodeList", job_nodes, "None assigned", 15},
    {0, "AllocTRES", "AllocTRES", job_resources, NULL, 10},
    {0, "ReqTRES", "ReqTRES", job_resources, NULL, 10},
    {0, "ReqMem", "ReqMem", job_memory, NULL, 10},
    {0, "MaxRSS", "MaxRSS", job_kilobytes, "resources_used.mem", 10},
    {0, "State", "State", job_state_name, NULL, 10},
    {0, "Reason", "Reason", job_reason, NULL, 22},
    {0, "ExitCode", "ExitCode", job_exit_code, NULL, 8},
    {0, "Submit", "Submit", job_moment, "ctime", 19},
    {0, "Start", "Start", job_moment, "stime=Unknown", 19},
    {0, "End", "End", job_moment, "obittime=Unknown", 19},
    {0, "Elapsed", "Elapsed", job_full_span, "resources_used.walltime=00:00:00", 10},
    {0, "ElapsedRaw", "ElapsedRaw", job_number, "resources_used.walltime=0", 10},
    {0, "Timelimit,Time", "Timelimit", job_full_span, "Resource_List.walltime=UNLIMITED", 10},
    {0, "CPUTime", "CPUTime", job_cpu_time, NULL, 10},
    {0, "TotalCPU", "TotalCPU", job_full_span, "resources_used.cput=00:00:00", 10},
    {0, "Priority", "Priority", job_priority, NULL, 10},
    {0, "WorkDir", "WorkDir", of_job_alone, "directory", 20},
    {0, "Comment", "Comment", of_job_alone, "remark", 14},
    {0}};

static const struct option_row rows[] = {
    {"jobs", 'j', VALUE},       {"user", 'u', VALUE},      {"allusers", 'a', FLAG},
    {"account", 'A', VALUE},    {"partition", 'r', VALUE}, {"name", 0, VALUE},
    {"state", 's', VALUE},      {"nodelist", 'N', VALUE},  {"starttime", 'S', VALUE},
    {"endtime", 'E', VALUE},    {"format", 'o', VALUE},    {"brief", 'b', FLAG},
    {"allocations", 'X', FLAG}, {"noheader", 'n', FLAG},   {"parsable", 'p', FLAG},
    {"parsable2", 'P', FLAG},   {"delimiter", 0, VALUE}};

struct sacct_listing {
    struct columns columns;
    int64_t from_ms, until_ms;
    bool has_steps;
};

static void print_job(void *context, const struct muster_object *job)
{
    const struct sacct_listing *listing = context;

    if (number_of(job, "obittime", INT64_MAX) < listing->from_ms ||
        number_of(job, "ctime", 0) > listing->until_ms)
        return;
    columns_print(&listing->columns, &(struct row){*job, false});
    if (listing->has_steps && muster_get(job, "exec_host") && !muster_get(job, "interactive"))
        columns_print(&listing->columns, &(struct row){*job, true});
}

static void print_header(const struct columns *columns, bool is_parsable)
{
    columns_print(columns, NULL);
    for (size_t i = 0; i < columns->count && !is_parsable; i++) {
        for (int dash = 0; dash < columns->all[i].width; dash++)
            putchar('-');
        fputs(i + 1 < columns->count ? " " : " \n", stdout);
    }
}

static int run(struct muster *muster, int argc, char **argv)
{
    struct options options = OPTIONS(rows);
    struct user_name me = user_name(geteuid());

    if (*options_read(&options, argc, argv, false))
        usage_error(&sacct);

    const char *ids = given(&options, "jobs"), *until = given(&options, "endtime");
    const char *from = given_or(&options, "starttime", ids ? NULL : "today");
    bool is_parsable = given(&options, "parsable") || given(&options, "parsable2");
    bool is_for_all = given(&options, "allusers") || ids || geteuid() == 0;
    struct sacct_listing listing = {
        .from_ms = from ? 1000 * (int64_t)parse_moment("--starttime", from, false) : 0,
        .until_ms =
            until ? 1000 * (int64_t)parse_moment("--endtime", until, false) + 999 : INT64_MAX,
        .has_steps = !given(&options, "allocations")};

    columns_for_sacct(
        &listing.columns, fields,
        given_or(&options, "format", given(&options, "brief") ? "JobID,State,ExitCode" : PLAIN),
        is_parsable ? given_or(&options, "delimiter", "|") : NULL, !given(&options, "parsable2"));
    if (!given(&options, "noheader"))
        print_header(&listing.columns, is_parsable);
    select_jobs(muster, &(struct selection){&options, ids,
                                            given_or(&options, "user", is_for_all ? NULL : me.text),
                                            true, false, print_job, &listing});
    columns_free(&listing.columns);
    return 0;
}

const struct command sacct = {
    "sacct",
    "usage: sacct [-j JOB,...] [-u USER,... | -a] [-S TIME] [-E TIME] [-s STATE,...] [-r "
    "PARTITION,...]\n"
    "             [-A ACCOUNT,...] [--name NAME,...] [-N NODES] [-X] [-b | -o FIELD[%WIDTH],...] "
    "[-n] [-p | -P]\n"
    "Without -j or -S it lists your jobs since midnight. -X leaves out the lines for scripts.\n"
    "example: sacct -X -S now-7days -o JobID,JobName%20,Elapsed,MaxRSS,State\n",
    run,
};
