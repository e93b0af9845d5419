/* qrun.c - qrun and qorder: start a job out of turn, and trade two jobs' turns. */
#include <unistd.h>

#include "base/log.h"
#include "cli/pbs/pbs.h"
#include "muster_jobs.h"

/* Adds the names of "(n1)+(n2:ncpus=4+n3)". */
static void add_nodes(struct text *names, char *vnodes)
{
    if (strchr(vnodes, ':'))
        complain(
            "warning: the amounts in -H are ignored; the job gets its own chunks on those nodes");
    for (char *part; (part = strsep(&vnodes, "()+"));) {
        if (*part) {
            text_separate(names, ",");
            text_printf(names, "%s", strsep(&part, ":"));
        }
    }
}

static enum muster_status run_one(struct muster *muster, const char *job, const void *nodes)
{
    return muster_run(muster, job, nodes);
}

static int run_qrun(struct muster *muster, int argc, char **argv)
{
    struct text nodes = {0};

    for (int option; (option = getopt(argc, argv, "aH:")) != -1;) {
        if (option == '?')
            usage_error(&qrun);
        if (option == 'H' && !same(optarg, "-"))
            add_nodes(&nodes, optarg);
    }
    if (optind == argc)
        usage_error(&qrun);

    int status = for_each_job(muster, argv + optind, run_one, nodes.data);

    text_free(&nodes);
    return status;
}

static int run_qorder(struct muster *muster, int argc, char **argv)
{
    if (argc != 3)
        usage_error(&qorder);
    if (!check_job_id(argv[1]) || !check_job_id(argv[2]))
        return EXIT_FAILURE;
    return report_job(muster, muster_order(muster, argv[1], argv[2]), argv[1]);
}

const struct command qrun = {
    "qrun",
    "usage: qrun [-a] [-H (NODE)+(NODE)...] JOB...\n"
    "For operators: starts queued jobs now, whatever their turn and their limits, on free CPUs.\n"
    "  -H  on those nodes      -a  changes nothing, since qrun never waits for a node\n"
    "example: qrun -H '(n1)' 7\n",
    run_qrun,
};

const struct command qorder = {
    "qorder",
    "usage: qorder JOB JOB\n"
    "Two waiting jobs of one queue trade their places in line.\n"
    "example: qorder 7 8\n",
    run_qorder,
};
