/* sacct.c - list jobs that have run, from the heads' history. */
#include <stdio.h>
#include <unistd.h>

#include "base/user.h"
#include "cli/slurm/listing.h"
#include "cli/slurm/selection.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/columns.h"
#include "dialect/slurm/job_tables.h"
#include "dialect/slurm/spelling.h"

#define PLAIN "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode"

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

static void print_job(void *context, const struct muster_job *job)
{
    const struct sacct_listing *listing = context;

    if ((job->ended_ms && job->ended_ms < listing->from_ms) ||
        job->submitted_ms > listing->until_ms)
        return;
    columns_print(&listing->columns, &(struct sacct_row){*job, false});
    if (listing->has_steps && job->nodes && !job->spec->interactive)
        columns_print(&listing->columns, &(struct sacct_row){*job, true});
}

static int64_t read_moment(const char *option, const char *text)
{
    struct error error;
    int64_t time_ms = 0;

    require_valid(parse_moment(text, false, &time_ms, &error), EXIT_BAD_OPTION, option, &error);
    return time_ms;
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

    if (*read_options(&options, argc, argv, false))
        usage_error(&sacct);

    const char *ids = given(&options, "jobs"), *until = given(&options, "endtime");
    const char *from = given_or(&options, "starttime", ids ? NULL : "today");
    bool is_parsable = given(&options, "parsable") || given(&options, "parsable2");
    bool is_for_all = given(&options, "allusers") || ids || geteuid() == 0;
    struct sacct_listing listing = {.from_ms = from ? read_moment("--starttime", from) : 0,
                                    .until_ms =
                                        until ? read_moment("--endtime", until) + 999 : INT64_MAX,
                                    .has_steps = !given(&options, "allocations")};

    const char *format =
        given_or(&options, "format", given(&options, "brief") ? "JobID,State,ExitCode" : PLAIN);
    const char *separator = is_parsable ? given_or(&options, "delimiter", "|") : NULL;
    struct error error;

    require_valid(columns_for_sacct(&listing.columns, sacct_fields, format, separator,
                                    !given(&options, "parsable2"), &error),
                  EXIT_FAILURE, NULL, &error);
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
