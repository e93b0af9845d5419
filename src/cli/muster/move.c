/* move.c - carry a running site's waiting jobs and nodes over from Slurm or PBS, or back. */

#include "move/move.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hostlist.h"
#include "base/log.h"
#include "base/process.h"
#include "base/units.h"
#include "cli/muster/command.h"

enum {
    FOLLOW_MS = 10000
};

static struct tree chosen_nodes(const char *list)
{
    struct tree nodes = TREE(struct moved_node, link, by_name);
    struct text names = {0};
    struct error error;

    if (list && !hostlist_expand(list, &names, &error))
        die(EXIT_USAGE, "--nodes: %s", error.text);
    EACH_WORD (name, text_bytes(&names))
        node_named(&nodes, name);
    text_free(&names);
    return nodes;
}

/* Returns whether all is done. */
static bool move_once(struct site_move *move)
{
    if (move->from->control->carry_site)
        move->from->control->carry_site(move->from, move->to, move->is_dry_run);
    close_nodes(move);

    size_t jobs = move_jobs(move), nodes = open_idle_nodes(move);

    if (!move->is_dry_run && jobs + nodes == 0)
        printf("The move is done: %s has no job left.\n", move->from->name);
    else if (!move->is_dry_run)
        printf("%s still has %zu job%s, and %zu node%s to give up. Run this again later, or with "
               "--follow.\n",
               move->from->name, jobs, plural((int64_t)jobs), nodes, plural((int64_t)nodes));
    return jobs + nodes == 0;
}

/* muster's own commands have the same names, and may have taken their place. */
static void require_other_scheduler(const struct scheduler *old, const char *command)
{
    char *program = realpath(path_in(old->bin.text, command).text, NULL);

    if (!program || starts_with(basename(program), "muster-"))
        die(EXIT_FAILURE, "%s has no %s of %s's; name the folder of its commands with --bin",
            old->bin.text, command, old->name);
    free(program);
}

static int run(int argc, char **argv)
{
    const char *bin = NULL, *journal = "/var/lib/muster-move", *nodes = NULL, *directory = NULL;
    bool is_dry_run = false, goes_back = false, follows = false;
    const struct flag flags[] = {{"dry-run", FLAG_SWITCH, &is_dry_run},
                                 {"back", FLAG_SWITCH, &goes_back},
                                 {"follow", FLAG_SWITCH, &follows},
                                 {"nodes", FLAG_TEXT, &nodes},
                                 {"bin", FLAG_TEXT, &bin},
                                 {"journal", FLAG_TEXT, &journal},
                                 {"dir", FLAG_TEXT, &directory},
                                 {0}};
    const char *kind = *read_flags(&move_command, argc, argv, flags, 1, 1);
    bool is_slurm = same(kind, "slurm");

    if (!is_slurm && !same(kind, "pbs"))
        die(EXIT_USAGE, "say slurm or pbs");
    if (geteuid() != 0)
        die(EXIT_FAILURE,
            "only root can move other users' jobs; run this as root, on the host of the %s",
            is_slurm ? "controller" : "server");

    struct scheduler old = {is_slurm ? "Slurm" : "PBS",
                            path_with(bin        ? bin
                                      : is_slurm ? "/usr/bin"
                                                 : "/opt/pbs/bin",
                                      ""),
                            is_slurm ? &slurm_dialect : &pbs_dialect,
                            is_slurm ? &slurm_control : &pbs_control};
    struct scheduler ours = {"muster", programs_directory(), old.calls, &muster_control,
                             connect_to(directory)};
    struct tree chosen = chosen_nodes(nodes);
    struct site_move move = {goes_back ? &ours : &old, goes_back ? &old : &ours,
                             path_with(journal, ""),   connect_to(directory),
                             nodes ? &chosen : NULL,   is_dry_run};

    require_other_scheduler(&old, is_slurm ? "squeue" : "qstat");
    setenv("MUSTER_SOCKET", socket_for(directory).text, true);
    setlinebuf(stdout);
    if (!is_dry_run)
        journal_open(&move);
    while (!move_once(&move) && follows && !is_dry_run)
        sleep_ms(FOLLOW_MS);
    nodes_free(&chosen);
    muster_close(move.submitter);
    muster_close(ours.muster);
    free(old.state_directory);
    return 0;
}

const struct subcommand move_command = {
    "move",
    "carry over the waiting jobs and the nodes of Slurm or PBS",
    "usage: muster move slurm|pbs [--dry-run] [--back] [--follow] [--nodes LIST]\n"
    "                             [--bin FOLDER] [--journal FOLDER] [--dir D]\n"
    "\n"
    "Run it as root on the old controller's host, after `muster import` and `muster apply`. It "
    "moves\n"
    "each waiting job, and each node that muster runs on as its old jobs end. From Slurm it also\n"
    "carries reservations and past usage. It can be killed at any moment and run again: no job is\n"
    "lost, and none runs twice.\n"
    "\n"
    "  --dry-run         only say what would happen\n"
    "  --back            move jobs and nodes from muster to the old scheduler\n"
    "  --follow          go on until all have moved\n"
    "  --nodes LIST      move only those nodes\n"
    "  --bin FOLDER      where the old commands are; /usr/bin, or for PBS /opt/pbs/bin\n"
    "  --journal FOLDER  where it keeps its progress, and the old and new ids; "
    "/var/lib/muster-move\n"
    "\nexample: muster move slurm --dry-run\n",
    run,
};
