/* logs.c - a job's output, fetched from its node. */
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/muster/command.h"

enum {
    POLL_MS = 250
};

struct output_cursor {
    const char *job;
    uint64_t offsets[3]; /* by stream */
    bool has_two_files, is_over, has_started;
};

static void note_job(void *context, const struct muster_object *job)
{
    struct output_cursor *reading = context;

    if (muster_get(job, "array"))
        die(EXIT_FAILURE,
            "%s is an array; name one of its elements, with its index in the brackets", job->name);
    reading->has_two_files =
        same(muster_get(job, "Join_Path")->text, "n") &&
        !same(muster_get(job, "Output_Path")->text, muster_get(job, "Error_Path")->text);
    reading->is_over = strpbrk(muster_get(job, "job_state")->text, "FX");
    reading->has_started = muster_get(job, "exec_host");
}

static void print(void *context, int stream, const void *data, size_t size)
{
    ((struct output_cursor *)context)->offsets[stream] += size;
    if (!write_all(stream, (struct bytes){data, size}))
        die(EXIT_FAILURE, "cannot write the output: %m");
}

/* A job that has only just started, or has been requeued, may have no file to read. */
static void catch_up(struct muster *muster, struct output_cursor *reading, int stream,
                     bool may_lack)
{
    for (uint64_t before = UINT64_MAX; before != reading->offsets[stream];) {
        before = reading->offsets[stream];

        enum muster_status status =
            muster_read_output(muster, reading->job, stream, before, print, reading);

        if (!may_lack || (status != MUSTER_BAD_STATE && status != MUSTER_NO_FILE))
            require(muster, status);
    }
}

static int run(int argc, char **argv)
{
    const char *directory = NULL;
    bool follows = false;
    const struct flag flags[] = {
        {"follow", FLAG_SWITCH, &follows, .letter = "f"}, {"dir", FLAG_TEXT, &directory}, {0}};
    struct output_cursor reading = {*read_flags(&logs_command, argc, argv, flags, 1, 1)};
    struct muster *muster = connect_to(directory);

    do {
        require(muster, muster_list(muster, MUSTER_JOB, reading.job,
                                    &(struct muster_filter){.history = true}, note_job, &reading));
        if (!reading.has_started && (!follows || reading.is_over))
            die(EXIT_FAILURE, "job %s %s", reading.job,
                reading.is_over ? "never ran" : "is not running yet; -f waits for it");
        for (int stream = STDOUT_FILENO;
             reading.has_started && stream <= STDOUT_FILENO + reading.has_two_files; stream++)
            catch_up(muster, &reading, stream, !reading.is_over);
    } while (follows && !reading.is_over && (sleep_ms(POLL_MS), true));
    muster_close(muster);
    return 0;
}

const struct subcommand logs_command = {
    "logs",
    "print a job's output",
    "usage: muster logs [-f] JOB [--dir D]\n"
    "\n"
    "Prints the job's stdout, and its stderr to stderr. They are read on its first node, so this "
    "host\n"
    "need not see the files. Only its owner and root may.\n"
    "\n"
    "  -f, --follow  wait for it to start, and go on printing until it ends\n"
    "\nexample: muster logs -f 7\n",
    run,
};
