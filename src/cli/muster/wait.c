/* wait.c - wait for jobs to end, and show how far they have got. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/units.h"
#include "cli/muster/command.h"

enum {
    BAR_WIDTH = 30,
    FIRST_PAUSE_MS = 20,
    LAST_PAUSE_MS = 2000,
    PATIENCE_S = 12 * 3600,
};

/* An array counts as its elements. */
struct wait_progress {
    int64_t total, running, done;
    bool is_over, has_failed;
};

static void note(void *context, const struct muster_object *job)
{
    const struct muster_value *counts = muster_get(job, "array_state_count");
    const struct muster_value *exit_status = muster_get(job, "Exit_status");
    const char *state = muster_get(job, "job_state")->text;
    struct wait_progress *progress = context;
    bool is_over = strpbrk(state, "FX");

    *progress = (struct wait_progress){1, strpbrk(state, "RE") != NULL, is_over, is_over,
                                       is_over && (!exit_status || exit_status->number)};
    if (counts) {
        progress->running = number_after(counts->text, "Running:");
        progress->done = number_after(counts->text, "Expired:");
        progress->total =
            progress->running + progress->done + number_after(counts->text, "Queued:");
    }
}

/* A terminal gets one line that is redrawn, and a file a line for each change. */
static void draw(const struct wait_progress *sum, int64_t elapsed_ms, bool on_terminal)
{
    int filled = (int)(BAR_WIDTH * sum->done / MAX(sum->total, 1));

    fprintf(stderr, "%s[", on_terminal ? "\r\033[K" : "");
    for (int i = 0; i < BAR_WIDTH; i++)
        fputc(i < filled ? '#' : '.', stderr);
    fprintf(stderr, "] %" PRId64 "/%" PRId64 " done, %" PRId64 " running, %s%s", sum->done,
            sum->total, sum->running, show_duration(elapsed_ms / 1000).text,
            on_terminal && !sum->is_over ? "" : "\n");
}

static struct wait_progress look(struct muster *muster, char **jobs, struct wait_progress *each)
{
    struct wait_progress sum = {.is_over = true};

    for (; *jobs; jobs++, each++) {
        if (!each->is_over)
            require(muster, muster_list(muster, MUSTER_JOB, *jobs,
                                        &(struct muster_filter){.history = true, .brief = true},
                                        note, each));
        sum = (struct wait_progress){sum.total + each->total, sum.running + each->running,
                                     sum.done + each->done, sum.is_over && each->is_over,
                                     sum.has_failed || each->has_failed};
    }
    return sum;
}

static int run(int argc, char **argv)
{
    const char *directory = NULL;
    bool quiet = false;
    const struct flag flags[] = {
        {"quiet", FLAG_SWITCH, &quiet, .letter = "q"}, {"dir", FLAG_TEXT, &directory}, {0}};
    char **jobs = read_flags(&wait_command, argc, argv, flags, 1, argc);
    struct muster *muster = connect_to(directory);
    struct wait_progress *each = NEW_ARRAY(struct wait_progress, (size_t)argc);
    struct wait_progress sum = {.done = -1};
    bool on_terminal = isatty(STDERR_FILENO);

    for (int64_t start_ms = monotonic_ms(); !sum.is_over; muster_set_timeout(muster, PATIENCE_S)) {
        int64_t done = sum.done;
        int64_t elapsed_ms = monotonic_ms() - start_ms;

        sum = look(muster, jobs, each);
        if (!quiet && (on_terminal || sum.done != done))
            draw(&sum, elapsed_ms, on_terminal);
        if (!sum.is_over)
            sleep_ms(MIN(MAX(elapsed_ms / 20, FIRST_PAUSE_MS), LAST_PAUSE_MS));
    }
    for (size_t i = 0; jobs[i]; i++)
        if (each[i].has_failed)
            complain("job %s did not succeed; see `muster why '%s'`", jobs[i], jobs[i]);
    free(each);
    muster_close(muster);
    return sum.has_failed;
}

const struct subcommand wait_command = {
    "wait",
    "wait for jobs to end",
    "usage: muster wait [-q] JOB... [--dir D]\n"
    "\n"
    "Waits, through any failover, with a progress bar on stderr. Exits with 0 if all have "
    "succeeded.\n"
    "\n"
    "  -q, --quiet  no progress bar\n"
    "\nexample: muster wait 7 8\n",
    run,
};
