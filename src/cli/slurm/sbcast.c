/* sbcast.c - copy a file to every node of a job. */
#include "base/alloc.h"
#include "cli/slurm/broadcast.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/spelling.h"

#define AS_IT_IS "the file goes as it is, down the tree of the job's nodes"

/* clang-format off */
static const struct option_row rows[] = {
    {"force", 'f', NULL, WORKS, "replace a file that is there", "FORCE"},
    {"preserve", 'p', NULL, WORKS, "keep its times, as its mode always is", "PRESERVE"},
    {"jobid", 'j', "JOB", DIFFERS, "to that job's nodes; with a step, to all of them too"},
    {"verbose", 'v', NULL, WORKS, "say when it is done"},
    {"help", 'h', NULL, WORKS, "print this", .heading = "Help options"},
    {"usage", 0, NULL, WORKS, "only name the options"},
    {"version", 'V', NULL, WORKS, "print the version"},
    {"compress", 'C', "[=TYPE]", IGNORED, AS_IT_IS, "COMPRESS"},
    {"fanout", 'F', "N", IGNORED, AS_IT_IS, "FANOUT"},
    {"size", 's', "SIZE", IGNORED, AS_IT_IS, "SIZE"},
    {"timeout", 't', "SECONDS", IGNORED, "sbcast waits through any outage", "TIMEOUT"},
    {"exclude", 0, "PATH,...", IGNORED, "no libraries are sent", "EXCLUDE"},
    {"send-libs", 0, "[=yes|no]", IGNORED, "no libraries are sent; send each, or link statically", "SEND_LIBS"},
};
/* clang-format on */

static int run(struct muster *muster, int argc, char **argv)
{
    struct options options;
    char **files = read_options(&sbcast, &options, argc, argv);
    const char *id = given_or(&options, "jobid", getenv("SLURM_JOB_ID"));

    (void)muster;
    if (!files[0] || !files[1] || files[2])
        usage_error(&sbcast);
    if (!id)
        fatal(EXIT_FAILURE, "Need a job id to run this command. Run it in a job, or give --jobid");
    if (strchr(id, '.'))
        complain("warning: the file goes to all of the job's nodes, and not only the step's");

    char *job = muster_id(slurm_id(id).text);
    struct path destination = path_in(this_submitter()->directory, files[1]);

    if (*files[1] && files[1][strlen(files[1]) - 1] == '/')
        destination = path_in(destination.text, basename(files[0]));
    broadcast_file(job, files[0], destination.text, given(&options, "force"),
                   given(&options, "preserve"));
    if (given(&options, "verbose"))
        complain("every node has %s", destination.text);
    free(job);
    return 0;
}

const struct command sbcast = {
    "sbcast",
    "usage: sbcast [OPTION...] SOURCE DESTINATION\n"
    "Copies a file to every node of the job.\n"
    "example: sbcast input.dat $TMPDIR/input.dat\n",
    run,
    &(struct option_table){rows, COUNT(rows)},
};
