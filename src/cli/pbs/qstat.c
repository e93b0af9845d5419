/* qstat.c - show jobs, queues or the server. */
#include <ctype.h>
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/words.h"
#include "cli/pbs/pbs.h"
#include "dialect/pbs/show.h"
#include "dialect/pbs/tables.h"

#define NOT_IN_THE_PLAIN_TABLE                                                                     \
    "Job_Owner,resources_used.walltime,Resource_List.mem,Resource_List.ncpus,Resource_List."       \
    "nodect,Resource_List.walltime,session_id,Exit_status"

struct qstat_listing {
    enum muster_kind kind;
    struct muster_filter filter;
    struct words owners;
    const char *states; /* the letters of those to show, or NULL for all */
    bool full, json, dsv, arrays_only;
    const char *delimiter;

    char *server;
    struct qstat_table table;
    struct json_stream stream;
    bool silence; /* the cluster has stopped answering */
};

static void show(void *context, const struct muster_object *object)
{
    static const char *const labels[] = {
        [MUSTER_SERVER] = "Server", [MUSTER_QUEUE] = "Queue", [MUSTER_JOB] = "Job Id"};
    struct qstat_listing *listing = context;

    if (listing->states && !strstr(listing->states, text_of(object, "job_state", "")))
        return;
    if (listing->arrays_only &&
        !muster_get(object, listing->filter.elements ? "array_index" : "array"))
        return;
    if (listing->json) {
        json_add(stdout, &listing->stream, object);
    } else if (listing->dsv) {
        printf("%s: %s", labels[listing->kind], object->name);
        show_delimited(stdout, object, listing->delimiter);
    } else if (listing->full) {
        printf("%s: %s\n", labels[listing->kind], object->name);
        show_values(stdout, object, 4, !listing->table.wide);
    } else {
        table_add(stdout, &listing->table, object);
    }
}

static int list(struct muster *muster, struct qstat_listing *listing, const char *name)
{
    enum muster_status status =
        muster_list(muster, listing->kind, name, &listing->filter, show, listing);

    listing->silence = is_silence(status);
    if (status != MUSTER_JOB_FINISHED)
        return report_job(muster, status, name);
    complain("%s Job has finished, use -x or -H to obtain historical job information",
             muster_job_id(muster));
    return pbs_error_number(status) & 0xff;
}

/* An operand is a job id, or a destination: QUEUE, @SERVER or QUEUE@SERVER. */
static int list_operand(struct muster *muster, struct qstat_listing *listing, char *operand)
{
    listing->filter.queue = NULL;
    if (listing->kind == MUSTER_JOB && isdigit((unsigned char)*operand))
        return check_job_id(operand) ? list(muster, listing, operand) : EXIT_FAILURE;

    int failure = strip_server(muster, operand);

    if (failure)
        return failure;
    if (listing->kind != MUSTER_JOB)
        return list(muster, listing, operand);
    listing->filter.queue = operand;
    return list(muster, listing, NULL);
}

static void read_option(struct qstat_listing *listing, int option)
{
    struct qstat_table *table = &listing->table;

    listing->full |= option == 'f';
    listing->filter.history |= option == 'x' || option == 'H';
    listing->filter.elements |= option == 't';
    listing->arrays_only |= option == 'J';
    table->wide |= option == 'w';
    table->percentages |= option == 'p';
    table->estimates |= option == 'T';
    table->nodes |= option == 'n';
    table->comments |= option == 's';
    table->one_line |= option == '1';
    if (strchr("riH", option))
        listing->states = option == 'r' ? "RSEB" : option == 'i' ? "QHW" : "FX";
    if (option == 'u')
        listing->filter.owners = add_users(&listing->owners, optarg);
    if (option == 'F' && !(listing->json = same_ignoring_case(optarg, "json")) &&
        !(listing->dsv = same_ignoring_case(optarg, "dsv")))
        die(EXIT_USAGE, "illegal -F value: the formats are json and dsv");
    if (option == 'D' && !*(listing->delimiter = optarg))
        die(EXIT_USAGE, "illegal -D value: it is empty");
    if (option == 'G' || option == 'M')
        complain("warning: -%c is ignored: each size has its own unit", option);
    if (option == '?')
        usage_error(&qstat);
}

static void read_options(struct qstat_listing *listing, int argc, char **argv)
{
    struct qstat_table *table = &listing->table;
    bool conflict = false;

    for (int option; (option = getopt(argc, argv, "afxwu:QBqF:D:sTnriH1tJpEGM")) != -1;) {
        enum qstat_layout layout = option == 'Q'   ? QUEUES
                                   : option == 'q' ? QUEUE_LIMITS
                                   : option == 'B' ? SERVERS
                                   : strchr("ausTnriHGM", option) && table->layout != QUEUE_LIMITS
                                       ? JOBS_ALTERNATE
                                       : table->layout;

        conflict |= (table->layout != JOBS && layout != table->layout) ||
                    (listing->states && strchr("riH", option));
        table->layout = layout;
        read_option(listing, option);
    }
    if (conflict || (table->one_line && !table->nodes && !table->comments)) {
        complain("conflicting options.");
        usage_error(&qstat);
    }
    listing->kind = table->layout == SERVERS  ? MUSTER_SERVER
                    : table->layout >= QUEUES ? MUSTER_QUEUE
                                              : MUSTER_JOB;
    listing->filter.brief =
        !listing->full && !listing->json && !listing->dsv && !table->percentages;
    if (listing->filter.brief && table->layout == JOBS)
        listing->filter.without = NOT_IN_THE_PLAIN_TABLE;
    listing->filter.reasons = table->estimates || table->nodes || table->comments;
}

static void note_server(void *context, const struct muster_object *server)
{
    replace_string(&((struct qstat_listing *)context)->server, server->name);
}

static int list_all(struct muster *muster, struct qstat_listing *listing, char **operands)
{
    int exit_status = 0;

    if ((listing->json || listing->table.layout == JOBS_ALTERNATE ||
         listing->table.layout == QUEUE_LIMITS) &&
        (exit_status =
             report(muster, muster_list(muster, MUSTER_SERVER, NULL, NULL, note_server, listing))))
        return exit_status;
    listing->table.server = listing->server;
    if (listing->json)
        json_begin(stdout, &listing->stream, listing->server);
    if (!*operands)
        exit_status = list(muster, listing, NULL);
    for (; *operands && !listing->silence; operands++) {
        int failure = list_operand(muster, listing, *operands);

        if (failure)
            exit_status = failure;
    }
    table_end(stdout, &listing->table);

    /* A document that was cut short must not parse: a job that is missing reads as finished. */
    if (!listing->silence)
        json_end(stdout, &listing->stream);
    return exit_status;
}

static int run(struct muster *muster, int argc, char **argv)
{
    struct qstat_listing listing = {MUSTER_JOB, .delimiter = "|"};

    read_options(&listing, argc, argv);

    int exit_status = list_all(muster, &listing, argv + optind);

    words_free(&listing.owners);
    free(listing.server);
    return exit_status;
}

const struct command qstat = {
    "qstat",
    "usage: qstat [-a | -i | -r | -H] [-n] [-s] [-T] [-1] [-w] [-x] [-t] [-J] [-u USER,...] "
    "[JOB... | "
    "QUEUE...]\n"
    "       qstat -f [-w] [-F json | -F dsv [-D DELIMITER]] [-x] [JOB... | QUEUE...]\n"
    "       qstat -Q [-f [-F json]] [QUEUE...] | -q [QUEUE...] | -B [-f [-F json]]\n"
    "  -a  more columns       -f  all attributes        -w  wide; with -f, unbroken lines\n"
    "  -i  waiting jobs       -r  running ones          -H  finished ones; -x shows those too\n"
    "  -n  with their nodes   -s  with their comments   -1  on the same line\n"
    "  -T  estimated starts   -u  only these users' jobs\n"
    "  -t  arrays with their elements                   -J  only arrays; with -t, only elements\n"
    "  -p  how much of each is done, in percent          -E  changes nothing\n"
    "  -Q  queues             -q  their limits          -B  the server\n"
    "example: qstat -xf 7 | grep Exit_status\n",
    run,
};
