/* restore.c - make this head the first of a cluster that goes on from a backup. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/muster/command.h"
#include "cli/muster/local.h"
#include "cli/muster/programs.h"
#include "net/host.h"

/* `mode` is "--check", or NULL. */
static void restore_on(const char *config, const char *backup, int64_t next_id, const char *mode)
{
    char number[24];

    snprintf(number, sizeof number, "%" PRId64, next_id);
    program_run(ROLE_HEAD, config, (const char *[]){"--restore", number, mode, NULL}, backup);
}

static void restore_local(const char *directory, const char *backup, int64_t next_id, bool yes)
{
    local_lock(directory);

    struct daemons daemons = local_daemons(directory);
    const struct daemon *first = NULL;
    bool running = false;
    struct error error;

    for (const struct daemon *daemon = daemons.all; daemon < daemons.all + daemons.count;
         daemon++) {
        running |= daemon->pid && role_speaks_raft(daemon->role);
        if (!first && daemon->role == ROLE_HEAD)
            first = daemon;
    }
    if (!first)
        die(EXIT_FAILURE, "%s has no head", directory);
    restore_on(daemon_file(first, CONFIG_FILE).text, backup, next_id, "--check");
    if (running)
        confirm(yes, "The heads are running. Stop them, and go back to the backup?");
    daemons_stop(&daemons, true);
    restore_on(daemon_file(first, CONFIG_FILE).text, backup, next_id, NULL);

    for (const struct daemon *daemon = daemons.all; daemon < daemons.all + daemons.count; daemon++)
        if (daemon != first && role_speaks_raft(daemon->role) &&
            !set_aside(daemon_file(daemon, STATE_DIRECTORY).text, &error))
            die(EXIT_FAILURE, "%s", error.text);
    printf("Next: muster up\n");
    free(daemons.all);
}

static int run(int argc, char **argv)
{
    const char *config = NULL, *directory = NULL;
    int64_t next_id = 0;
    bool yes = false;
    const struct flag flags[] = {
        {"config", FLAG_TEXT, &config},
        {"dir", FLAG_TEXT, &directory},
        {"yes", FLAG_SWITCH, &yes},
        {"next-id", FLAG_NUMBER, &next_id, 1, INT64_C(1) << 50},
        {0},
    };
    const char *backup = *read_flags(&restore_command, argc, argv, flags, 1, 1);
    struct target_cluster site = find_site(config, directory);

    if (access(backup, R_OK) < 0)
        die(EXIT_FAILURE, "cannot read %s: %m", backup);
    if (site.local) {
        restore_local(site.directory.text, backup, next_id, yes);
    } else {
        restore_on(site.config.text, backup, next_id, NULL);
        printf("Next: start musterd here. On each other head, empty the state directory, and then "
               "start it.\n");
    }
    return 0;
}

const struct subcommand restore_command = {
    "restore",
    "start the cluster again from a backup",
    "usage: muster restore FILE [--next-id N] [--yes] [--config FILE | --dir D]\n"
    "\n"
    "Run it on one head, with all heads stopped. That head's old state is kept as state.old.N.\n"
    "Job ids leap by 10 million, and 200 for each second since the backup, so that none is issued\n"
    "twice; --next-id is for when you know the last one.\n"
    "Waiting jobs may have run since the backup, so they are held until `qrls -h s`. Jobs that "
    "began\n"
    "after it are killed. In a local cluster, --yes lets it stop the heads.\n"
    "\nexample: muster restore monday.backup\n",
    run,
};
