/* qalter.c - qalter and qmove: change jobs that have been submitted. */
#include <unistd.h>

#include "base/log.h"
#include "cli/pbs/pbs.h"
#include "dialect/pbs/paths.h"

static enum muster_status alter_one(struct muster *muster, const char *job, const void *how)
{
    const struct submission *change = how;

    return muster_alter(muster, job, change->settings, change->setting_count);
}

static int run_qalter(struct muster *muster, int argc, char **argv)
{
    struct submission change = {this_submitter(), .alters = true};
    struct error error;
    int options = submission_read_options(&change, argv + 1, &error);

    print_warnings(&change.warnings);
    if (options < 0)
        die(EXIT_USAGE, "%s", error.text);
    if (options + 1 == argc || change.setting_count == 0)
        usage_error(&qalter);
    if (!change.submitter->directory &&
        (submission_get(&change, "Output_Path") || submission_get(&change, "Error_Path")))
        die(EXIT_FAILURE, "cannot tell the current directory; change to one that exists");
    complete_paths(&change, true);

    int status = for_each_job(muster, argv + 1 + options, alter_one, &change);

    submission_free(&change);
    return status;
}

static int run_qmove(struct muster *muster, int argc, char **argv)
{
    if (argc < 3 || *argv[1] == '-')
        usage_error(&qmove);

    struct submission change = {.settings = &(struct muster_setting){"queue", argv[1]}, 1};
    int failure = strip_server(muster, argv[1]);

    return failure ? failure : for_each_job(muster, argv + 2, alter_one, &change);
}

const struct command qalter = {
    "qalter",
    "usage: qalter OPTION... JOB...\n"
    "Takes qsub's -a -A -e -j -l -m -M -N -o -p -P -r -S and -W, and -h HOLDS. Of a running job's\n"
    "resources only walltime and cput can change, and only an operator can raise them.\n"
    "example: qalter -l walltime=02:00:00 -W depend=afterok:6 7\n",
    run_qalter,
};

const struct command qmove = {"qmove",
                              "usage: qmove QUEUE JOB...\nMoves jobs that have not started.\n"
                              "example: qmove long 7 8\n",
                              run_qmove};
