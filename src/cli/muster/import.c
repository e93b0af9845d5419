/* import.c - print a policy that does what another scheduler's settings do. */

#include <stdlib.h>

#include "base/log.h"
#include "cli/muster/command.h"
#include "import/pbs.h"
#include "import/slurm.h"

enum {
    MAX_DIRECTIVES = 20000 /* of `muster apply` */
};

static void write_node_config(const struct old_site *site, const char *path)
{
    struct text section = {0};
    struct error error;

    text_printf(&section, "[node]\n%s", text_string(&site->node_config));
    if (!write_file(path, 0644, text_bytes(&section), &error))
        die(EXIT_FAILURE, "%s", error.text);
    text_free(&section);
}

static int run(int argc, char **argv)
{
    const char *accounts[3] = {NULL}, *node_config = NULL;
    struct pbs_files pbs = {0};
    const struct flag flags[] = {
        {"accounts", FLAG_TEXT, &accounts[1]},          {"qos", FLAG_TEXT, &accounts[0]},
        {"node-config", FLAG_TEXT, &node_config},       {"nodes", FLAG_TEXT, &pbs.nodes},
        {"sched-config", FLAG_TEXT, &pbs.sched_config}, {0}};
    char **words = read_flags(&import_command, argc, argv, flags, 2, 2);
    bool is_slurm = same(*words, "slurm");
    struct old_site site = {0};
    struct error error;

    if (!is_slurm && !same(*words, "pbs"))
        die(EXIT_USAGE, "say slurm or pbs, and then the file");
    if (is_slurm ? pbs.nodes || pbs.sched_config : accounts[0] || accounts[1] || node_config)
        die(EXIT_USAGE, "--accounts, --qos and --node-config are for slurm, and --nodes and "
                        "--sched-config for pbs");
    pbs.server = words[1];
    if (is_slurm ? !import_slurm(&site, words[1], accounts + !*accounts, &error)
                 : !import_pbs(&site, pbs, &error))
        die(EXIT_FAILURE, "%s", error.text);
    try_policy(&site);

    size_t directives = print_policy(stdout, &site, is_slurm ? "Slurm" : "PBS");

    print_summary(stderr, &site);
    if (node_config)
        write_node_config(&site, node_config);
    else if (site.node_config.size)
        fputs("The top of the policy has lines for each node's muster.conf; --node-config FILE "
              "saves them.\n",
              stderr);
    if (!is_slurm && (!pbs.nodes || !pbs.sched_config))
        complain("warning: without %s, the policy lacks what that file says",
                 pbs.nodes ? "--sched-config" : "--nodes");
    if (directives > MAX_DIRECTIVES)
        complain("warning: the policy has %zu directives, and muster apply takes %d; cut it in "
                 "parts at its blank lines, or give it to qmgr",
                 directives, MAX_DIRECTIVES);
    old_site_free(&site);
    return 0;
}

const struct subcommand import_command = {
    "import",
    "turn the settings of Slurm or PBS into a policy",
    "usage: muster import slurm SLURM.CONF [--accounts DUMP] [--qos TABLE] [--node-config OUT]\n"
    "       muster import pbs SERVER [--nodes NODES] [--sched-config FILE]\n"
    "\n"
    "Prints a policy for `muster apply`, and needs no cluster. Each setting is carried over, or "
    "is\n"
    "needless here, or is listed as not carried with what to do about it. A summary goes to "
    "stderr.\n"
    "Beside slurm.conf it reads gres.conf, topology.conf, cgroup.conf and job_submit.lua.\n"
    "SERVER is the output of qmgr -c 'print server'.\n"
    "\n"
    "  --accounts DUMP    what sacctmgr dump writes; the table of QOS may follow in the same file\n"
    "  --qos TABLE        the output of sacctmgr -P show qos\n"
    "  --node-config OUT  save what belongs in each node's muster.conf\n"
    "  --nodes NODES      the output of pbsnodes -av\n"
    "  --sched-config FILE  the scheduler's sched_config\n"
    "\nexample: muster import slurm /etc/slurm/slurm.conf --accounts dump.cfg > site.qmgr\n",
    run,
};
