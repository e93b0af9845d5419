/* qdel.c - end jobs. */
#include <unistd.h>

#include "base/text.h"
#include "cli/pbs/pbs.h"

static enum muster_status delete_one(struct muster *muster, const char *job, const void *flags)
{
    return muster_delete_job(muster, job, *(const unsigned *)flags);
}

static int run(struct muster *muster, int argc, char **argv)
{
    unsigned flags = 0;

    for (int option; (option = getopt(argc, argv, "xW:")) != -1;) {
        if (option == 'x')
            flags |= MUSTER_DELETE_HISTORY;
        else if (option == 'W' && same_ignoring_case(optarg, "force"))
            flags |= MUSTER_DELETE_FORCE;
        else
            usage_error(&qdel);
    }
    if (optind == argc)
        usage_error(&qdel);
    return for_each_job(muster, argv + optind, delete_one, &flags);
}

const struct command qdel = {
    "qdel",
    "usage: qdel [-W force] [-x] JOB...\n"
    "  -W force  end it now, without waiting to hear from its node\n"
    "  -x        if it has finished, remove it from history\n"
    "example: qdel 7 '8[3]'\n",
    run,
};
