/* down.c - stop a local cluster and its jobs, and keep its state. */
#include <stdlib.h>
#include <unistd.h>

#include "cli/muster/command.h"
#include "cli/muster/local.h"
#include "cli/muster/programs.h"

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
    daemons_stop(&daemons, true);
    daemons_stop(&daemons, false);
    for (size_t i = 0; i < daemons.count; i++) {
        if (daemons.all[i].role == ROLE_NODE)
            program_run(ROLE_NODE, daemon_file(&daemons.all[i], CONFIG_FILE).text,
                        (const char *[]){"--kill-jobs", NULL}, NULL);
        unlink(
            path_in(daemons.all[i].folder.text, "socket").text); /* or commands would wait for it */
    }
    free(daemons.all);
    return 0;
}

const struct subcommand down_command = {
    "down",
    "stop the local cluster and its jobs, and keep its state",
    "usage: muster down [--dir D]\n"
    "\n"
    "Stops the daemons of a local cluster, and kills its jobs. After the next `muster up`, those\n"
    "that are rerunnable run again. To be rid of the cluster, remove D afterwards.\n"
    "\nexample: muster down --dir /tmp/trial\n",
    run,
};
