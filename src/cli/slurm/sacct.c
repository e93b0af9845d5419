/* sacct.c - list jobs that have run, from the heads' records. */
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/user.h"
#include "cli/slurm/json_listing.h"
#include "cli/slurm/listing.h"
#include "cli/slurm/sacct_filter.h"
#include "cli/slurm/selection.h"
#include "cli/slurm/slurm.h"
#include "cli/slurm/step_selection.h"
#include "dialect/slurm/job_tables.h"

#define PLAIN "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode"
#define BRIEF "JobID,State,ExitCode"
#define LONG                                                                                       \
    "JobID,JobIDRaw,JobName,Partition,MaxVMSize,MaxVMSizeNode,MaxVMSizeTask,AveVMSize,MaxRSS,"     \
    "MaxRSSNode,MaxRSSTask,AveRSS,MaxPages,MaxPagesNode,MaxPagesTask,AvePages,MinCPU,MinCPUNode,"  \
    "MinCPUTask,AveCPU,NTasks,AllocCPUS,Elapsed,State,ExitCode,AveCPUFreq,ReqCPUFreqMin,"          \
    "ReqCPUFreqMax,ReqCPUFreqGov,ReqMem,ConsumedEnergy,MaxDiskRead,MaxDiskReadNode,"               \
    "MaxDiskReadTask,AveDiskRead,MaxDiskWrite,MaxDiskWriteNode,MaxDiskWriteTask,AveDiskWrite,"     \
    "ReqTRES,AllocTRES,TRESUsageInAve,TRESUsageInMax,TRESUsageInMaxNode,TRESUsageInMaxTask,"       \
    "TRESUsageInMin,TRESUsageInMinNode,TRESUsageInMinTask,TRESUsageInTot,TRESUsageOutMax,"         \
    "TRESUsageOutMaxNode,TRESUsageOutMaxTask,TRESUsageOutAve,TRESUsageOutTot"

#define NO_FILES "the heads keep the history, and no file does"

/* clang-format off */
static const struct option_row rows[] = {
    {"jobs", 'j', "JOB[.STEP],...", WORKS, "only those jobs, of any day"},
    {"user", 'u', "USER,...", WORKS, "theirs, and not yours"},
    {"uid", 0, "USER,...", ALIAS},
    {"allusers", 'a', NULL, WORKS, "everyone's"},
    {"group", 'g', "GROUP,...", WORKS, "only of those groups"},
    {"gid", 0, "GROUP,...", ALIAS},
    {"account", 'A', "NAME,...", WORKS, "only of those accounts"},
    {"accounts", 0, "NAME,...", ALIAS},
    {"partition", 'r', "NAME,...", WORKS, "only in those partitions"},
    {"name", 0, "NAME,...", WORKS, "only of those names"},
    {"wckey", 'W', "NAME,...", WORKS, "only with those labels"},
    {"wckeys", 0, "NAME,...", ALIAS},
    {"qos", 'q', "NAME,...", WORKS, "only of those QOS"},
    {"reason", 'R', "REASON,...", WORKS, "only with those reasons"},
    {"constraints", 'C', "FEATURE,...", WORKS, "only those that asked for all of them"},
    {"state", 's', "STATE,...", DIFFERS, "only those in such a state; with no --endtime the period lasts until now"},
    {"nodelist", 'N', "NODES", WORKS, "only on those nodes"},
    {"nnodes", 'i', "MIN[-MAX]", WORKS, "only of so many nodes"},
    {"ncpus", 'I', "MIN[-MAX]", WORKS, "only of so many CPUs"},
    {"timelimit-min", 'k', "TIME", WORKS, "only with that time limit"},
    {"timelimit-max", 'K', "TIME", WORKS, "or one from that to this"},
    {"starttime", 'S', "TIME", WORKS, "the period begins then, and not at midnight"},
    {"endtime", 'E', "TIME", WORKS, "it ends then"},
    {"duplicates", 'D', NULL, WORKS, "every attempt of a job that was requeued, and not only its last"},
    {"truncate", 'T', NULL, WORKS, "cut each job's times to the period"},
    {"allocations", 'X', NULL, WORKS, "leave out the lines of steps"},
    {"format", 'o', "FIELD[%WIDTH],...", WORKS, "the columns, or ALL", "FORMAT"},
    {"fields", 0, "FIELD[%WIDTH],...", ALIAS},
    {"helpformat", 'e', NULL, WORKS, "list the fields"},
    {"help-fields", 0, NULL, ALIAS},
    {"brief", 'b', NULL, WORKS, "three columns"},
    {"long", 'l', NULL, WORKS, "very many"},
    {"noheader", 'n', NULL, WORKS, "leave out the header"},
    {"parsable", 'p', NULL, WORKS, "end each column with a |"},
    {"parsable2", 'P', NULL, WORKS, "the same, but for the last"},
    {"delimiter", 0, "TEXT", WORKS, "in place of the |"},
    {"units", 0, "K|M|G|T|P", WORKS, "of sizes"},
    {"noconvert", 0, NULL, WORKS, "sizes in megabytes"},
    JSON_ROWS,
    {"allclusters", 'L', NULL, WORKS, ONE_CLUSTER},
    {"use-local-uid", 0, NULL, WORKS, "changes nothing, since a user has one uid on all hosts"},
    {"whole-hetjob", 0, "[=yes|no]", WORKS, "changes nothing, since a heterogeneous job is one job"},
    {"help", 'h', NULL, WORKS, "print this", .heading = "Help options"},
    LISTING_ROWS,
    {"associations", 'x', "ID,...", REFUSED, "associations have no numbers; use --account and --user"},
    {"flags", 'F', "FLAG,...", REFUSED, "how a job was scheduled is not kept; tracejob tells what is"},
    {"batch-script", 'B', NULL, REFUSED, "a script is kept until its job ends; use scontrol write batch_script"},
    {"env-vars", 0, NULL, REFUSED, "qstat -f shows a job's variables until it ends"},
    {"completion", 'c', NULL, REFUSED, NO_FILES},
    {"file", 'f', "FILE", REFUSED, NO_FILES},
};
/* clang-format on */

struct sacct_listing {
    struct sacct_filter filter;
    struct columns columns;
    struct json_listing json;
    bool has_steps;
    const char *ids;
};

static void print_step(void *context, const struct sacct_row *line)
{
    const struct sacct_listing *listing = context;

    if (passes_step(listing->ids, line))
        columns_print(&listing->columns, line);
}

static void print_job(void *context, const struct muster_job *job)
{
    struct sacct_listing *listing = context;
    struct sacct_row row = {*job};

    if (!sacct_filter_passes(&listing->filter, job))
        return;
    sacct_filter_truncate(&listing->filter, &row.job);
    if (listing->json.members) {
        json_listing_add(&listing->json, &row);
        return;
    }
    if (!listing->has_steps || passes_step(listing->ids, &row))
        columns_print(&listing->columns, &row);
    if (listing->has_steps)
        visit_recorded_steps(&row.job, print_step, listing);
}

static void begin_table(struct columns *columns, const struct options *options)
{
    const char *set = given(options, "brief") ? BRIEF : given(options, "long") ? LONG : "";
    const char *chosen = *set && is_from_variable(options, "format")
                             ? ""
                             : given_or(options, "format", *set ? "" : PLAIN);
    char *format = format_string("%s,%s", set, chosen);

    begin_accounts(columns, options, format);
    free(format);
}

static int run(struct muster *muster, int argc, char **argv)
{
    struct options options;
    char **operands = read_options(&sacct, &options, argc, argv);

    if (*operands)
        fatal(EXIT_FAILURE, "Unknown arguments: %.64s", *operands);
    if (given(&options, "helpformat"))
        return print_account_fields();
    named_cluster(muster, &options);

    const char *ids = given(&options, "jobs");
    struct user_name me = user_name(geteuid());
    bool is_for_all = given(&options, "allusers") || ids || geteuid() == 0;
    bool is_json = given(&options, "json") || given(&options, "yaml");
    struct sacct_listing listing = {sacct_filter_of(&options),

                                    .has_steps = !given(&options, "allocations"), ids};

    if (is_json)
        listing.json = json_listing_begin(sacct_members, "jobs");
    else
        begin_table(&listing.columns, &options);
    select_attempts(muster, listing.filter.period_ms.least, listing.filter.period_ms.most,
                    &(struct selection){
                        &options, ids, given_or(&options, "user", is_for_all ? NULL : me.text),
                        .history = true, .visit = print_job, &listing, .takes_any_state = true});
    if (is_json)
        json_listing_end();
    columns_free(&listing.columns);
    return 0;
}

const struct command sacct = {
    "sacct",
    "usage: sacct [OPTION...]\n"
    "Lists your jobs since midnight, finished ones too.\n"
    "example: sacct -X -S now-7days -o JobID,JobName%20,Elapsed,MaxRSS,State\n",
    run,
    &(struct option_table){rows, COUNT(rows), .joins_lists = true},
};
