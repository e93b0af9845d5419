/* qsig.c - qsig and qrerun: act on jobs that run. */
#include <signal.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/pbs/pbs.h"

static int parse_signal(const char *text)
{
    bool is_null = same_ignoring_case(text, "NULL") || same_ignoring_case(text, "SIGNULL");
    struct error unused;
    int64_t number = signal_named(text);

    if (same_ignoring_case(text, "suspend") || same_ignoring_case(text, "resume"))
        return same_ignoring_case(text, "resume") ? MUSTER_RESUME : MUSTER_SUSPEND;
    if (!number && !is_null && !parse_integer(text, 0, NSIG - 1, &number, &unused))
        die(EXIT_USAGE,
            "illegal -s value: \"%s\" is not a signal's name or number, suspend or resume", text);
    return (int)number;
}

static enum muster_status signal_one(struct muster *muster, const char *job, const void *signal)
{
    return muster_signal(muster, job, *(const int *)signal);
}

static int run_qsig(struct muster *muster, int argc, char **argv)
{
    int signal = SIGTERM;

    for (int option; (option = getopt(argc, argv, "s:")) != -1;) {
        if (option != 's')
            usage_error(&qsig);
        signal = parse_signal(optarg);
    }
    if (optind == argc)
        usage_error(&qsig);
    return for_each_job(muster, argv + optind, signal_one, &signal);
}

static enum muster_status rerun_one(struct muster *muster, const char *job, const void *unused)
{
    (void)unused;
    return muster_rerun(muster, job);
}

static int run_qrerun(struct muster *muster, int argc, char **argv)
{
    if (argc < 2 || *argv[1] == '-')
        usage_error(&qrerun);
    return for_each_job(muster, argv + 1, rerun_one, NULL);
}

const struct command qsig = {
    "qsig",
    "usage: qsig [-s SIGNAL] JOB...\n"
    "Sends SIGNAL, or SIGTERM, to all of each job's processes on its first node. For operators, "
    "SIGNAL\n"
    "may also be suspend or resume.\n"
    "example: qsig -s USR1 7\n",
    run_qsig,
};

const struct command qrerun = {
    "qrerun",
    "usage: qrerun JOB...\nStops running jobs, and puts them back in line.\n"
    "example: qrerun 7\n",
    run_qrerun};
