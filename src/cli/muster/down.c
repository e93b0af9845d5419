/* down.c - stop a local cluster and its jobs, and keep its state. */
#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/muster/command.h"
#include "cli/muster/local.h"
#include "net/host.h"

enum {
    POLL_MS = 5,
    GRACE_MS = 10000,
};

static void await_end(const struct daemon *daemon)
{
    int64_t start_ms = monotonic_ms();

    for (int pid; (pid = daemon_pid(daemon->folder.text)); sleep_ms(POLL_MS)) {
        if (monotonic_ms() - start_ms > 2 * (int64_t)GRACE_MS)
            die(EXIT_FAILURE, "%s, process %d, does not stop", daemon->name, pid);
        if (monotonic_ms() - start_ms > GRACE_MS)
            kill(pid, SIGKILL);
    }
}

/* SIGINT, because there is nobody for a leader to hand over to. */
static void stop_all(const struct daemons *daemons, bool heads)
{
    for (const struct daemon *daemon = daemons->all; daemon < daemons->all + daemons->count;
         daemon++) {
        if (daemon->pid && role_speaks_raft(daemon->role) == heads) {
            kill(daemon->pid, SIGINT);
            kill(daemon->pid, SIGCONT);
        }
    }
    for (const struct daemon *daemon = daemons->all; daemon < daemons->all + daemons->count;
         daemon++)
        if (role_speaks_raft(daemon->role) == heads)
            await_end(daemon);
}

static int run(int argc, char **argv)
{
    const char *given = NULL;

    read_flags(&down_command, argc, argv, (const struct flag[]){{"dir", FLAG_TEXT, &given}, {0}}, 0,
               0);

    struct path directory = local_directory(given);

    local_require(directory.text);
    local_lock(directory.text);

    struct daemons daemons = local_daemons(directory.text);

    /* The heads go first, lest they take the nodes for failed and requeue jobs onto the others. */
    stop_all(&daemons, true);
    stop_all(&daemons, false);
    for (size_t i = 0; i < daemons.count; i++) {
        if (daemons.all[i].role == ROLE_NODE)
            daemon_run(&daemons.all[i], (const char *[]){"--kill-jobs", NULL});
        unlink(
            path_in(daemons.all[i].folder.text, "socket").text); /* or commands would wait for it */
    }
    free(daemons.all);
    return 0;
}

const struct command down_command = {
    "down",
    "stop it and its jobs, and keep its state",
    "usage: muster down [--dir D]\n"
    "\n"
    "Stops the daemons of a local cluster, and kills its jobs. After the next `muster up`, those\n"
    "that are rerunnable run again. To be rid of the cluster, remove D afterwards.\n",
    run,
};
