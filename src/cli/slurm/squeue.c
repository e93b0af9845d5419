/* squeue.c - list jobs. */
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/user.h"
#include "cli/slurm/elements.h"
#include "cli/slurm/selection.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/columns.h"
#include "dialect/slurm/job_tables.h"

#define PLAIN "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R"
#define LONG "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R"
#define STARTS "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R"

static const struct option_row rows[] = {
    {"jobs", 'j', VALUE},     {"user", 'u', VALUE},    {"users", 0, VALUE, .same_as = "user"},
    {"me", 0, FLAG},          {"account", 'A', VALUE}, {"partition", 'p', VALUE},
    {"name", 'n', VALUE},     {"state", 't', VALUE},   {"states", 0, VALUE, .same_as = "state"},
    {"nodelist", 'w', VALUE}, {"array", 'r', FLAG},    {"all", 'a', FLAG},
    {"format", 'o', VALUE},   {"Format", 'O', VALUE},  {"long", 'l', FLAG},
    {"start", 0, FLAG},       {"noheader", 'h', FLAG}, {"sort", 'S', VALUE}};

static void add(void *listing, const struct muster_job *job)
{
    listing_add(listing, job);
}

static void add_split(void *listing, const struct muster_job *job)
{
    if (!job->array)
        listing_add(listing, job);
    else if (job->array->pending_range_count > 0)
        list_pending_elements(listing, job);
}

static void choose_columns(struct columns *columns, const struct options *options)
{
    const char *usual = given(options, "start")   ? STARTS
                        : given(options, "long")  ? LONG
                        : getenv("SQUEUE_FORMAT") ? getenv("SQUEUE_FORMAT")
                                                  : PLAIN;

    read_columns(columns, squeue_fields, options, usual);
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

    if (*read_options(&options, argc, argv, false))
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
    read_order(&order, squeue_fields, given_or(&options, "sort", "P,t,-p"));
    read_order(&order, squeue_fields, "i");
    selection.with_estimates = needs_estimates(&columns) || needs_estimates(&order);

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
