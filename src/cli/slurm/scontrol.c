/* scontrol.c - show, hold and change jobs, nodes and partitions. */
#include "cli/slurm/scontrol.h"

#include <stdio.h>

#include "base/alloc.h"
#include "cli/slurm/help.h"

/* clang-format off */
static const struct option_row rows[] = {
    {"oneliner", 'o', NULL, WORKS, "each record on one line"},
    {"details", 'd', NULL, WORKS, "a job's GPUs too, and its CPUs on each node"},
    {"quiet", 'Q', NULL, WORKS, "print only errors and what is asked for"},
    {"all", 'a', NULL, WORKS, NOTHING_HIDDEN, "SLURM_SCONTROL_ALL,ALL"},
    {"hide", 0, NULL, WORKS, NOTHING_HIDDEN},
    {"future", 'F', NULL, WORKS, "changes nothing, since no node is in that state", "FUTURE"},
    {"sibling", 0, NULL, WORKS, ONE_CLUSTER, "SIBLING"},
    {"help", 'h', NULL, WORKS, "print this", .heading = "Help options"},
    LISTING_ROWS,
    {"uid", 'u', "USER", REFUSED, "a change is made as whoever asks for it; use sudo -u USER"},
};
/* clang-format on */

const struct scontrol_word *find_scontrol_word(const struct scontrol_word *table, const char *word,
                                               const char *complaint)
{
    for (; table->name; table++)
        if (abbreviates(word, table->name))
            return table;
    refuse_word(complaint, word);
}

static int say(const struct scontrol_call *call)
{
    if (same(call->name, "help"))
        print_help(&scontrol);
    else if (same(call->name, "version"))
        puts(SLURM_VERSION);
    else if (!given(call->options, "quiet"))
        complain(
            "warning: reconfigure changes nothing, since settings take effect as qmgr makes them");
    return 0;
}

static int run(struct muster *muster, int argc, char **argv)
{
    static const struct scontrol_word subcommands[] = {{"show", scontrol_show},
                                                       {"update", scontrol_update},
                                                       {"ping", scontrol_ping},
                                                       {"hold", scontrol_hold},
                                                       {"uhold", scontrol_hold},
                                                       {"holdu", scontrol_hold},
                                                       {"release", scontrol_release},
                                                       {"requeue", scontrol_requeue},
                                                       {"requeuehold", scontrol_requeue},
                                                       {"suspend", scontrol_suspend},
                                                       {"resume", scontrol_suspend},
                                                       {"top", scontrol_top},
                                                       {"wait_job", scontrol_wait},
                                                       {"write", scontrol_write},
                                                       {"create", scontrol_create},
                                                       {"delete", scontrol_delete},
                                                       {"help", say},
                                                       {"version", say},
                                                       {"reconfigure", say},
                                                       {"reboot", scontrol_reboot},
                                                       {"cancel_reboot", scontrol_cancel_reboot},
                                                       {0}};
    struct options options;
    char **words = read_options(&scontrol, &options, argc, argv);

    if (!*words)
        usage_error(&scontrol);
    named_cluster(muster, &options);

    const struct scontrol_word *subcommand =
        find_scontrol_word(subcommands, *words, "invalid keyword");

    return subcommand->run(&(struct scontrol_call){muster, &options, subcommand->name, words + 1});
}

const struct command scontrol = {
    "scontrol",
    "usage: scontrol [OPTION...] show job|step|node|partition|reservation|licenses|config [NAME]\n"
    "       scontrol show hostnames|hostlist|hostlistsorted NODES\n"
    "       scontrol hold|uhold|release|requeue|requeuehold|suspend|resume|top|wait_job JOB...\n"
    "       scontrol write batch_script JOB [FILE | -]\n"
    "       scontrol update JobId=JOB KEY=VALUE...\n"
    "           JobName Partition Account QOS Comment WCKey Requeue MailUser MailType StdOut "
    "WorkDir\n"
    "           TimeLimit[+|-] EndTime StartTime Deadline Dependency Priority Nice "
    "ArrayTaskThrottle\n"
    "           NumNodes NumTasks NumCPUs CPUsPerTask TasksPerNode MinCPUsNode MinMemoryNode\n"
    "           MinMemoryCPU MinTmpDiskNode Gres TresPerJob TresPerTask CpusPerTres MemPerTres\n"
    "           Features Prefer ReqNodeList ExcNodeList ReqSockets ReqCores OverSubscribe "
    "Licenses\n"
    "       scontrol update NodeName=NODES State=DRAIN|DOWN|RESUME Reason=TEXT Features=NAME,...\n"
    "       scontrol create|update|delete PartitionName=NAME State=UP|DOWN|DRAIN|INACTIVE "
    "KEY=VALUE...\n"
    "           MaxTime DefaultTime MinNodes MaxNodes DefMemPerCPU PriorityTier AllowGroups\n"
    "           Nodes[+|-] Default AllowAccounts DenyAccounts AllowQos DenyQos QOS PreemptMode\n"
    "           PriorityJobFactor DefMemPerNode TRESBillingWeights\n"
    "       scontrol create|update|delete ReservationName=NAME KEY=VALUE...\n"
    "           StartTime Duration EndTime Users[+|-] Groups[+|-] Accounts[+|-] Nodes[+|-] "
    "NodeCnt\n"
    "           CoreCnt TRES Licenses PartitionName Features "
    "Flags=MAINT,IGNORE_JOBS,OVERLAP,FLEX,\n"
    "           STATIC_ALLOC,HOURLY,DAILY,WEEKDAY,WEEKEND,WEEKLY\n"
    "       scontrol reboot [ASAP] [nextstate=RESUME|DOWN] [reason=TEXT] NODES|ALL\n"
    "       scontrol cancel_reboot NODES\n"
    "       scontrol ping|version\n"
    "example: scontrol update JobId=7 TimeLimit=+30\n",
    run,
    &(struct option_table){rows, COUNT(rows)},
};
