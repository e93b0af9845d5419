/* qstat.c - show jobs, queues or the server. */
#include <ctype.h>
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/log.h"
#include "cli/pbs/pbs.h"
#include "cli/pbs/show.h"
#include "cli/pbs/tables.h"
#include "cli/pbs/words.h"

struct listing {
    enum muster_kind kind;
    struct muster_filter filter;
    struct words owners;
    bool full, alternate, json, unwrapped;

    char *server;
    bool has_heading;
    struct json_stream stream;
    bool silence; /* the cluster has stopped answering */
};

static void show_row(struct listing *listing, const struct muster_object *object)
{
    const struct layout *layout = listing->alternate ? &alternate_job_layout : &job_layout;

    if (object->kind != MUSTER_JOB)
        layout = object->kind == MUSTER_QUEUE ? &queue_layout : &server_layout;
    if (!listing->has_heading && listing->alternate)
        printf("\n%s: \n", listing->server);
    if (!listing->has_heading)
        fputs(layout->heading, stdout);
    listing->has_heading = true;
    layout->print_row(object);
}

static void show(void *context, const struct muster_object *object)
{
    static const char *const labels[] = {
        [MUSTER_SERVER] = "Server", [MUSTER_QUEUE] = "Queue", [MUSTER_JOB] = "Job Id"};
    struct listing *listing = context;

    if (listing->json) {
        json_add(&listing->stream, object);
    } else if (listing->full) {
        printf("%s: %s\n", labels[listing->kind], object->name);
        show_values(object, 4, !listing->unwrapped);
    } else {
        show_row(listing, object);
    }
}

static int list(struct muster *muster, struct listing *listing, const char *name)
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
static int list_operand(struct muster *muster, struct listing *listing, char *operand)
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

static void add_owners(struct listing *listing, char *users)
{
    while (users) {
        char *user = strsep(&users, ",");

        words_add(&listing->owners, copy_string(strsep(&user, "@")));
    }
    listing->filter.owners = (const char *const *)listing->owners.all;
}

static void read_options(struct listing *listing, int argc, char **argv)
{
    int kinds = 0;

    for (int option; (option = getopt(argc, argv, "afxwu:QBF:")) != -1;) {
        listing->alternate |= option == 'a' || option == 'u';
        listing->full |= option == 'f';
        listing->unwrapped |= option == 'w';
        listing->filter.history |= option == 'x';
        if (option == 'u') {
            add_owners(listing, optarg);
        } else if (option == 'Q' || option == 'B') {
            listing->kind = option == 'Q' ? MUSTER_QUEUE : MUSTER_SERVER;
            kinds++;
        } else if (option == 'F') {
            listing->json = same_ignoring_case(optarg, "json");
            if (!listing->json)
                die(EXIT_USAGE, "illegal -F value: the one format is json");
        } else if (option == '?') {
            usage_error(&qstat);
        }
    }
    if (kinds > 1 || (kinds && listing->alternate)) {
        complain("conflicting options.");
        usage_error(&qstat);
    }
    if (listing->unwrapped && !listing->full)
        complain("warning: -w is ignored without -f");
    listing->filter.brief = !listing->full && !listing->json;
}

static void note_server(void *context, const struct muster_object *server)
{
    replace_string(&((struct listing *)context)->server, server->name);
}

static int list_all(struct muster *muster, struct listing *listing, char **operands)
{
    int exit_status = 0;

    if ((listing->json || listing->alternate) &&
        (exit_status =
             report(muster, muster_list(muster, MUSTER_SERVER, NULL, NULL, note_server, listing))))
        return exit_status;
    if (listing->json)
        json_begin(&listing->stream, listing->server);
    if (!*operands)
        exit_status = list(muster, listing, NULL);
    for (; *operands && !listing->silence; operands++) {
        int failure = list_operand(muster, listing, *operands);

        if (failure)
            exit_status = failure;
    }
    /* A document that was cut short must not parse: a job that is missing reads as finished. */
    if (!listing->silence)
        json_end(&listing->stream);
    return exit_status;
}

static int run(struct muster *muster, int argc, char **argv)
{
    struct listing listing = {MUSTER_JOB};

    read_options(&listing, argc, argv);

    int exit_status = list_all(muster, &listing, argv + optind);

    words_free(&listing.owners);
    free(listing.server);
    return exit_status;
}

const struct command qstat = {
    "qstat",
    "usage: qstat [-a | -f [-w] [-F json]] [-x] [-u USER,...] [JOB... | QUEUE...]\n"
    "       qstat -Q [-f [-F json]] [QUEUE...]\n"
    "       qstat -B [-f [-F json]]\n"
    "  -a  more columns       -f  all attributes; with -w, on unbroken lines\n"
    "  -x  finished jobs too  -u  only these users' jobs\n"
    "  -Q  queues             -B  the server\n"
    "example: qstat -xf 7 | grep Exit_status\n",
    run,
};
