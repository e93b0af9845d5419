/* sstat.c - what the steps that run have used so far. */
#include "base/alloc.h"
#include "cli/slurm/listing.h"
#include "cli/slurm/slurm.h"
#include "cli/slurm/step_selection.h"

#define PLAIN                                                                                      \
    "JobID,MaxVMSize,MaxVMSizeNode,MaxVMSizeTask,AveVMSize,MaxRSS,MaxRSSNode,MaxRSSTask,AveRSS,"   \
    "MaxPages,MaxPagesNode,MaxPagesTask,AvePages,MinCPU,MinCPUNode,MinCPUTask,AveCPU,NTasks"

/* clang-format off */
static const struct option_row rows[] = {
    {"jobs", 'j', "JOB[.STEP],...", WORKS, "those steps; of a job, the first that runs"},
    {"allsteps", 'a', NULL, WORKS, "of a job, all of them"},
    {"format", 'o', "FIELD[%WIDTH],...", WORKS, "the columns, as sacct has them"},
    {"fields", 0, "FIELD[%WIDTH],...", ALIAS},
    {"helpformat", 'e', NULL, WORKS, "list the fields"},
    {"noheader", 'n', NULL, WORKS, "leave out the header"},
    {"parsable", 'p', NULL, WORKS, "end each column with a |"},
    {"parsable2", 'P', NULL, WORKS, "the same, but for the last"},
    {"noconvert", 0, NULL, WORKS, "sizes in megabytes"},
    {"help", 'h', NULL, WORKS, "print this", .heading = "Help options"},
    {"usage", 0, NULL, WORKS, "only name the options"},
    {"version", 'V', NULL, WORKS, "print the version"},
    {"verbose", 'v', NULL, IGNORED, "there is no more to tell"},
    {"pidformat", 'i', NULL, REFUSED, "the pids of tasks are not gathered; use srun --overlap --jobid JOB ps"},
};
/* clang-format on */

struct sstat_listing {
    struct columns columns;
    bool takes_all, has_one;
};

static void print_step(void *context, const struct sacct_row *line)
{
    struct sstat_listing *listing = context;

    if (!listing->takes_all && (listing->has_one || !line->step))
        return;
    listing->has_one = true;
    columns_print(&listing->columns, line);
}

static int run(struct muster *muster, int argc, char **argv)
{
    struct options options, no_filters = {0};
    char **operands = read_options(&sstat, &options, argc, argv);
    struct sstat_listing listing = {0};

    if (given(&options, "helpformat"))
        return print_account_fields();
    if (!given_or(&options, "jobs", *operands))
        fatal(EXIT_FAILURE, "You didn't give me any jobs to stat; name them with --jobs");

    struct words ids = split_ids(given_or(&options, "jobs", *operands));

    begin_accounts(&listing.columns, &options, given_or(&options, "format", PLAIN));
    for (size_t i = 0; i < ids.count; i++) {
        listing.takes_all = given(&options, "allsteps") || step_in(ids.all[i]) != ANY_STEP;
        listing.has_one = false;
        select_running_steps(muster, (struct selection){&no_filters, ids.all[i]}, print_step,
                             &listing);
        if (!listing.has_one)
            complain("error: no steps running for job %.64s", ids.all[i]);
    }
    words_free(&ids);
    columns_free(&listing.columns);
    return 0;
}

const struct command sstat = {
    "sstat",
    "usage: sstat [OPTION...] -j JOB[.STEP],...\n"
    "Shows what the steps that run have used so far.\n"
    "example: sstat -a -j 7 -o JobID,MaxRSS,AveCPU\n",
    run,
    &(struct option_table){rows, COUNT(rows), .joins_lists = true},
};
