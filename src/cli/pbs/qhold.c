/* qhold.c - qhold and qrls: keep jobs from starting, and let them go. */
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/pbs/pbs.h"

static enum muster_status hold_one(struct muster *muster, const char *job, const void *holds)
{
    return muster_hold(muster, job, holds);
}

static enum muster_status release_one(struct muster *muster, const char *job, const void *holds)
{
    return muster_release(muster, job, holds);
}

static const char *read_holds(const struct command *command, int argc, char **argv)
{
    const char *holds = "u";

    for (int option; (option = getopt(argc, argv, "h:")) != -1;) {
        if (option != 'h')
            usage_error(command);
        holds = optarg;
        if (strcmp(holds, "n") != 0 && (!*holds || holds[strspn(holds, "uos")]))
            die(EXIT_USAGE, "illegal -h value: use any of u, o and s, or n");
    }
    if (optind == argc)
        usage_error(command);
    return holds;
}

static int run_qhold(struct muster *muster, int argc, char **argv)
{
    const char *holds = read_holds(&qhold, argc, argv);

    return for_each_job(muster, argv + optind, hold_one, holds);
}

static int run_qrls(struct muster *muster, int argc, char **argv)
{
    const char *holds = read_holds(&qrls, argc, argv);

    return for_each_job(muster, argv + optind, release_one, holds);
}

#define HOLDS "  -h HOLDS  u (user, the default), and for managers o (other) and s (system)\n"

const struct command qhold = {"qhold",
                              "usage: qhold [-h HOLDS] JOB...\n"
                              "example: qhold 7 8\n" HOLDS,
                              run_qhold};
const struct command qrls = {"qrls",
                             "usage: qrls [-h HOLDS] JOB...\n"
                             "example: qrls 7 8\n" HOLDS,
                             run_qrls};
