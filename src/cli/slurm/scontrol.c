/* scontrol.c - show, hold and change jobs, nodes and partitions. */
#include <stdio.h>

#include "base/hostlist.h"
#include "cli/slurm/hosts.h"
#include "cli/slurm/scontrol_show.h"
#include "cli/slurm/selection.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/spelling.h"

static int show_hosts(const char *hosts, bool compressed)
{
    if (!hosts)
        fatal(EXIT_FAILURE, "host list is empty");

    struct words names = hosts_expand(hosts);
    struct text list = {0};

    hostlist_compress(&list, names.all, names.count);
    for (size_t i = 0; i < (compressed ? 1 : names.count); i++)
        puts(compressed ? text_string(&list) : names.all[i]);
    text_free(&list);
    words_free(&names);
    return 0;
}

static int show(struct muster *muster, char **words, bool on_one_line)
{
    char *names = words[0];
    const char *what = strsep(&names, "=");

    names = names || !what ? names : words[1];
    if (abbreviates(what, "jobs") || abbreviates(what, "jobid"))
        return show_jobs(muster, names, on_one_line);
    if (abbreviates(what, "nodes"))
        return show_nodes(muster, names, on_one_line);
    if (abbreviates(what, "partitions"))
        return show_partitions(muster, names, on_one_line);
    if (abbreviates(what, "hostnames") || abbreviates(what, "hostlist"))
        return show_hosts(names ? names : getenv("SLURM_JOB_NODELIST"),
                          !abbreviates(what, "hostnames"));
    fatal(EXIT_FAILURE,
          "show takes job, node, partition, hostnames or hostlist; qmgr has the rest");
}

static enum muster_status act_on(struct muster *muster, const char *verb, const char *job)
{
    if (same(verb, "requeue"))
        return muster_rerun(muster, job);
    if (same(verb, "suspend") || same(verb, "resume"))
        return muster_signal(muster, job, same(verb, "resume") ? MUSTER_RESUME : MUSTER_SUSPEND);
    return same(verb, "release") ? muster_release(muster, job, "u") : muster_hold(muster, job, "u");
}

static int act(struct muster *muster, char **words)
{
    int status = 0;

    if (!words[1])
        usage_error(&scontrol);
    for (char **list = words + 1; *list; list++) {
        struct words ids = split_ids(*list);

        for (size_t i = 0; i < ids.count; i++) {
            char *job = muster_id(ids.all[i]);

            status |= report(muster, act_on(muster, *words, job));
            free(job);
        }
        words_free(&ids);
    }
    return status;
}

static void print_head(void *has_leader, const struct muster_object *object)
{
    if (object->kind == MUSTER_SERVER)
        *(bool *)has_leader = muster_get(object, "leader");
    if (object->kind == MUSTER_HEAD)
        printf("Slurmctld(%s) at %s is %s\n",
               same(text_of(object, "role", ""), "leader") ? "primary" : "backup", object->name,
               number_of(object, "reachable", false) ? "UP" : "DOWN");
}

static int run(struct muster *muster, int argc, char **argv)
{
    static const struct option_row rows[] = {{"oneliner", 'o', FLAG},
                                             {"all", 'a', FLAG},
                                             {"details", 'd', FLAG, NULL, "qstat -f shows more"}};
    struct options options = OPTIONS(rows);
    char **words = read_options(&options, argc, argv, false);
    bool has_leader = false;

    if (abbreviates(*words, "show"))
        return show(muster, words + 1, given(&options, "oneliner"));
    if (abbreviates(*words, "update"))
        return scontrol_update(muster, words + 1);
    if (abbreviates(*words, "ping"))
        return report(muster, muster_survey(muster, print_head, &has_leader)) || !has_leader;
    if (*words && list_has("hold,uhold,release,requeue,suspend,resume", *words))
        return act(muster, words);
    if (*words)
        complain("error: %s is not supported", *words);
    usage_error(&scontrol);
}

const struct command scontrol = {
    "scontrol",
    "usage: scontrol [-o] show job|node|partition|hostnames|hostlist [NAME]\n"
    "       scontrol hold|release|requeue|suspend|resume JOB...\n"
    "       scontrol update JobId=JOB KEY=VALUE...   JobName Partition Account Comment TimeLimit\n"
    "                               Dependency StartTime Nice Requeue MailUser ArrayTaskThrottle\n"
    "       scontrol update NodeName=NODES State=DRAIN|RESUME [Reason=TEXT]\n"
    "       scontrol update PartitionName=NAME State=UP|DOWN|DRAIN|INACTIVE\n"
    "       scontrol ping\n"
    "example: scontrol update JobId=7 TimeLimit=30\n",
    run,
};
