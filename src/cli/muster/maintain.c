/* maintain.c - begin a maintenance, and show how it goes. The heads carry it out. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/hostlist.h"
#include "base/log.h"
#include "base/units.h"
#include "cli/muster/command.h"

enum {
    PAUSE_MS = 500,
    PATIENCE_S = 12 * 3600,
};

struct maintenance_watch {
    char *line;
    bool is_running;
    int64_t failures;
};

/* Prints a line if it differs from the last. */
static void note(void *context, const struct muster_object *maintenance)
{
    struct maintenance_watch *watch = context;
    const char *state = muster_get(maintenance, "state")->text;
    struct text line = {0};

    text_printf(&line, "%s: %s done", state, muster_get(maintenance, "done")->text);
    EACH_ITEM (phase, "failed,checking,rebooting,patching,draining,waiting")
        if (muster_get(maintenance, phase.text))
            text_printf(&line, "; %s %s", phase.text, muster_get(maintenance, phase.text)->text);
    if (!watch->line || !same(watch->line, line.data))
        puts(line.data);
    fflush(stdout);
    replace_string(&watch->line, line.data);
    watch->is_running = same(state, "running");
    watch->failures = muster_get(maintenance, "failures")->number;
    text_free(&line);
}

static void note_if_over(void *is_over, const struct muster_object *maintenance)
{
    *(bool *)is_over = same(muster_get(maintenance, "state")->text, "over");
}

/* One that is over makes way. */
static void begin(struct muster *muster, const char *name, const struct muster_setting *settings,
                  size_t count)
{
    bool is_over = false;

    if (muster_list(muster, MUSTER_MAINTENANCE, name, NULL, note_if_over, &is_over) == MUSTER_OK &&
        !is_over)
        die(EXIT_FAILURE,
            "maintenance %s is not over; follow it with no nodes, --cancel it, or give this one a "
            "--name",
            name);
    if (is_over)
        require(muster, muster_delete(muster, MUSTER_MAINTENANCE, name));
    require(muster, muster_create(muster, MUSTER_MAINTENANCE, name, settings, count));
}

static int follow(struct muster *muster, const char *name, bool resumes, bool detaches)
{
    struct maintenance_watch watch = {0};

    require(muster, muster_list(muster, MUSTER_MAINTENANCE, name, NULL, note, &watch));

    int64_t forgiven = resumes ? watch.failures : 0;

    if (resumes)
        require(muster, muster_set(muster, MUSTER_MAINTENANCE, name,
                                   &(struct muster_setting){"max_failures",
                                                            show_integer(watch.failures + 1).text},
                                   1));
    muster_set_timeout(muster, PATIENCE_S);
    for (watch.is_running |= resumes; watch.is_running && !detaches;) {
        sleep_ms(PAUSE_MS);
        require(muster, muster_list(muster, MUSTER_MAINTENANCE, name, NULL, note, &watch));
    }
    if (watch.failures > forgiven)
        complain("pbsnodes -l says why each node has failed; go on with --resume, or --cancel");
    free(watch.line);
    return watch.failures > forgiven;
}

static int run(int argc, char **argv)
{
    const char *directory = NULL, *name = "maintenance", *timeout = "1:00:00";
    bool reboots = false, resumes = false, cancels = false, detaches = false;
    int64_t at_most = 1, max_failures = 1;
    const struct flag flags[] = {
        {"at-most", FLAG_NUMBER, &at_most, 1, MAX_HOSTS},
        {"reboot", FLAG_SWITCH, &reboots},
        {"max-failures", FLAG_NUMBER, &max_failures, 0, MAX_HOSTS},
        {"timeout", FLAG_TEXT, &timeout},
        {"name", FLAG_TEXT, &name},
        {"detach", FLAG_SWITCH, &detaches},
        {"resume", FLAG_SWITCH, &resumes},
        {"cancel", FLAG_SWITCH, &cancels},
        {"dir", FLAG_TEXT, &directory},
        {0},
    };
    const char *nodes = *read_flags(&maintain_command, argc, argv, flags, 0, 1);
    struct shown most = show_integer(at_most), failures = show_integer(max_failures);
    const struct muster_setting settings[] = {{"nodes", nodes},
                                              {"at_most", most.text},
                                              {"reboot", reboots ? "true" : "false"},
                                              {"max_failures", failures.text},
                                              {"timeout", timeout}};

    if ((nodes != NULL) + resumes + cancels > 1)
        die(EXIT_USAGE, "give nodes to begin, or --resume, or --cancel");

    struct muster *muster = connect_to(directory);

    if (nodes)
        begin(muster, name, settings, COUNT(settings));
    if (cancels)
        require(muster, muster_delete(muster, MUSTER_MAINTENANCE, name));

    int status = cancels ? 0 : follow(muster, name, resumes, detaches);

    muster_close(muster);
    return status;
}

const struct subcommand maintain_command = {
    "maintain",
    "patch nodes a few at a time, as their jobs end",
    "usage: muster maintain NODES [--at-most N] [--reboot] [--max-failures N] [--timeout TIME]\n"
    "                       [--name NAME] [--detach] [--dir D]\n"
    "       muster maintain [--resume | --cancel] [--name NAME] [--dir D]\n"
    "\n"
    "Each node runs its own maintenance program, and returns once it passes its health check.\n"
    "NODES is a host list or ALL. It goes on if this command ends; with no NODES, this follows "
    "it.\n"
    "\n"
    "  --at-most       nodes that drain or are out of service at once; 1 by default\n"
    "  --reboot        each node then runs its reboot program too\n"
    "  --max-failures  take no more nodes after so many have failed; 1 by default, and 0 is never\n"
    "  --timeout       for each node; an hour by default\n"
    "  --detach        do not wait for its end\n"
    "  --resume        go on after a failure\n"
    "  --cancel        leave out the nodes that wait; one that is under way stays offline\n"
    "\nexample: muster maintain n[001-200] --at-most 10 --reboot\n",
    run,
};
