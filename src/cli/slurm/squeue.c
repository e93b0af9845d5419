/* squeue.c - list jobs. */
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/user.h"
#include "cli/slurm/elements.h"
#include "cli/slurm/json_listing.h"
#include "cli/slurm/selection.h"
#include "cli/slurm/slurm.h"
#include "cli/slurm/step_selection.h"
#include "dialect/slurm/job_tables.h"

#define PLAIN "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R"
#define LONG "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R"
#define STEPS "%.15i %.8j %.9P %.8u %.9M %N"
#define STARTS "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R"

/* clang-format off */
static const struct option_row rows[] = {
    {"jobs", 'j', "[=JOB,...]", WORKS, "only those jobs"},
    {"steps", 's', "[=STEP,...]", WORKS, "the steps that run, in place of their jobs"},
    {"user", 'u', "USER,...", WORKS, "only theirs", "USERS"},
    {"users", 0, "USER,...", ALIAS},
    {"me", 0, NULL, WORKS, "only yours"},
    {"account", 'A', "NAME,...", WORKS, "only of those accounts", "ACCOUNT"},
    {"partition", 'p', "NAME,...", WORKS, "only in those partitions", "PARTITION"},
    {"partitions", 0, "NAME,...", ALIAS},
    {"name", 'n', "NAME,...", WORKS, "only of those names", "NAMES"},
    {"state", 't', "STATE,...", WORKS, "only in those states; all includes finished jobs", "STATES"},
    {"states", 0, "STATE,...", ALIAS},
    {"nodelist", 'w', "NODES", WORKS, "only on those nodes"},
    {"nodes", 0, "NODES", ALIAS},
    {"licenses", 'L', "NAME,...", WORKS, "only with one of those licences", "LICENSES"},
    {"qos", 'q', "NAME,...", WORKS, "only of those QOS", "QOS"},
    {"reservation", 'R', "NAME", WORKS, "only those in that reservation"},
    {"array", 'r', NULL, WORKS, "a line for each element of an array", "ARRAY"},
    {"array-unique", 0, NULL, ALIAS},
    {"priority", 'P', NULL, WORKS, "a line for each partition that a job waits in", "PRIORITY"},
    {"long", 'l', NULL, WORKS, "with time limits"},
    {"start", 0, NULL, WORKS, "when waiting jobs are expected to start"},
    {"format", 'o', "FORMAT", WORKS, "as in '%.10i %j', or %all", "FORMAT"},
    {"Format", 'O', "FIELD[:WIDTH],...", WORKS, "the same by names", "FORMAT2"},
    {"sort", 'S', "[-]LETTER,...", WORKS, "by those fields of --format", "SORT"},
    {"noheader", 'h', NULL, WORKS, "leave out the header"},
    {"noconvert", 0, NULL, WORKS, "sizes in megabytes"},
    {"iterate", 'i', "SECONDS", WORKS, "list again and again"},
    JSON_ROWS,
    {"all", 'a', NULL, WORKS, NOTHING_HIDDEN, "ALL"},
    {"hide", 0, NULL, WORKS, NOTHING_HIDDEN},
    {"sibling", 0, NULL, WORKS, ONE_CLUSTER, "SIBLING"},
    {"help", 0, NULL, WORKS, "print this", .heading = "Help options"},
    LISTING_ROWS,
};
/* clang-format on */

struct job_listing {
    const struct options *options;
    struct listing lines;
    struct json_listing json;
};

static void add_line(struct job_listing *listing, const struct muster_job *job)
{
    if (!job->array || !given(listing->options, "array"))
        listing_add(&listing->lines, job);
    else if (job->array->pending_range_count > 0)
        list_pending_elements(&listing->lines, job);
}

static void add_job(void *context, const struct muster_job *job)
{
    struct job_listing *listing = context;
    bool is_split = given(listing->options, "priority") && *job->spec->queues && !job->nodes &&
                    !(job->array && given(listing->options, "array"));

    if (!is_split)
        add_line(listing, job);
    EACH_ITEM (queue, is_split ? job->spec->queues : "") {
        struct muster_job_spec spec = *job->spec;
        struct muster_job there = *job;

        spec.queues = queue.text;
        there.spec = &spec;
        if (passes(listing->options, "partition", queue.text))
            add_line(listing, &there);
    }
}

static void add_object(void *context, const struct muster_job *job)
{
    json_listing_add(&((struct job_listing *)context)->json, job);
}

/* Returns the exit status. */
static int list_lines(struct muster *muster, struct selection *selection,
                      struct job_listing *listing)
{
    const struct options *options = listing->options;
    struct columns columns = {squeue_fields, display_of(options)}, order = {squeue_fields};
    const char *cluster = named_cluster(muster, options);
    bool is_unknown;

    read_columns(&columns, options,
                 given(options, "start")  ? STARTS
                 : given(options, "long") ? LONG
                                          : PLAIN,
                 "job");
    read_order(&order, given_or(options, "sort", given(options, "start") ? "S" : "P,t,~,-p,="));
    read_order(&order, "i");
    selection->with_estimates = columns_have(&columns, "Se") || columns_have(&order, "Se");
    do {
        listing->lines = listing_new(&columns, &order);
        is_unknown =
            select_jobs(muster, selection) && selection->ids && !strchr(selection->ids, ',');
        if (is_unknown)
            fputs(UNKNOWN_JOB, stderr);
        else
            print_header(&columns, options, cluster);
        listing_print(&listing->lines);
    } while (!is_unknown && await_repetition(options));
    columns_free(&columns);
    columns_free(&order);
    return is_unknown;
}

static void add_step(void *lines, const struct sacct_row *line)
{
    listing_add(lines, line);
}

static int list_steps(struct muster *muster, const struct selection *selection)
{
    const struct options *options = selection->options;
    struct columns columns = {step_fields, display_of(options)}, order = {step_fields};

    read_columns(&columns, options, STEPS, "job step");
    read_order(&order, given_or(options, "sort", "P,i"));
    do {
        struct listing lines = listing_new(&columns, &order);

        select_running_steps(muster, *selection, add_step, &lines);
        print_header(&columns, options, named_cluster(muster, options));
        listing_print(&lines);
    } while (await_repetition(options));
    columns_free(&columns);
    columns_free(&order);
    return 0;
}

static int run(struct muster *muster, int argc, char **argv)
{
    struct options options;
    char **operands = read_options(&squeue, &options, argc, argv);
    struct job_listing listing = {&options};
    struct user_name me = {""};
    const char *steps = given(&options, "steps");
    const char *ids = steps && *steps ? steps : given_or(&options, "jobs", steps);

    ids = ids && !*ids ? *operands ? *operands++ : NULL : ids;
    if (*operands)
        fatal(EXIT_FAILURE, "Unrecognized option: %.64s", *operands);
    if (given(&options, "me"))
        me = user_name(geteuid());
    give(&options, "state", given(&options, "start") ? "PD" : NULL);

    struct selection selection = {&options,
                                  ids,
                                  *me.text ? me.text : given(&options, "user"),
                                  names_an_end(given_or(&options, "state", "")),
                                  .visit = add_job,
                                  &listing};

    if (steps)
        return list_steps(muster, &selection);

    /* Only the heads know the elements that were cancelled before they started. */
    selection.splits_arrays = given(&options, "array") && selection.history;
    if (!given(&options, "json") && !given(&options, "yaml"))
        return list_lines(muster, &selection, &listing);
    selection.visit = add_object;
    listing.json = json_listing_begin(job_members, "jobs");
    select_jobs(muster, &selection);
    json_listing_end();
    return 0;
}

const struct command squeue = {
    "squeue",
    "usage: squeue [OPTION...]\n"
    "Lists the jobs that have not finished.\n"
    "example: squeue --me -o '%.10i %.20j %.2t %.10M %R'\n",
    run,
    &(struct option_table){rows, COUNT(rows)},
};
