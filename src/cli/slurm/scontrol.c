/* scontrol.c - show, hold and change jobs, nodes and partitions. */
#include <stdio.h>

#include "base/alloc.h"
#include "base/hostlist.h"
#include "dialect/slurm/layout.h"
#include "dialect/slurm/job_spec.h"
#include "cli/slurm/scontrol_show.h"
#include "cli/slurm/selection.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/spelling.h"

static bool abbreviates(const char *word, const char *full)
{
    return word && *word && strncasecmp(word, full, strlen(word)) == 0;
}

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

static void add_node_state(struct setting_list *settings, const char *text)
{
    bool is_out = same_ignoring_case(text, "drain") || same_ignoring_case(text, "down");

    if (!is_out && !same_ignoring_case(text, "resume") && !same_ignoring_case(text, "undrain"))
        fatal(EXIT_FAILURE, "a node's State is DRAIN, DOWN, RESUME or UNDRAIN");
    settings_add(settings, "state", is_out ? "offline" : "free");
}

static void add_partition_state(struct setting_list *settings, const char *text)
{
    bool is_up = same_ignoring_case(text, "up"), is_down = same_ignoring_case(text, "down");
    bool drains = same_ignoring_case(text, "drain");

    if (!is_up && !is_down && !drains && !same_ignoring_case(text, "inactive"))
        fatal(EXIT_FAILURE, "a partition's State is UP, DOWN, DRAIN or INACTIVE");
    settings_add(settings, "enabled", is_up || is_down ? "true" : "false");
    settings_add(settings, "started", is_up || drains ? "true" : "false");
}

static void add_new_limit(struct setting_list *settings, const char *text)
{
    add_time_limit(settings, text);
    if (!parse_time_limit("TimeLimit", text))
        APPEND(settings->all, settings->count,
               ((struct muster_setting){"Resource_List.walltime", "", MUSTER_UNSET}));
}

static void add_change(struct setting_list *settings, enum muster_kind kind, char *value)
{
    static const struct {
        enum muster_kind kind;
        const char *key, *attribute;
        void (*add)(struct setting_list *settings, const char *text);
    } changes[] = {{MUSTER_JOB, "JobName", "Job_Name"},
                   {MUSTER_JOB, "Name", "Job_Name"},
                   {MUSTER_JOB, "Partition", "queue"},
                   {MUSTER_JOB, "Account", "Account_Name"},
                   {MUSTER_JOB, "Comment", "remark"},
                   {MUSTER_JOB, "Requeue", "Rerunable"},
                   {MUSTER_JOB, "MailUser", "Mail_Users"},
                   {MUSTER_JOB, "ArrayTaskThrottle", "max_run_subjobs"},
                   {MUSTER_JOB, "TimeLimit", NULL, add_new_limit},
                   {MUSTER_JOB, "Dependency", NULL, add_dependency},
                   {MUSTER_JOB, "StartTime", NULL, add_begin},
                   {MUSTER_JOB, "Nice", NULL, add_nice},
                   {MUSTER_NODE, "Reason", "comment"},
                   {MUSTER_NODE, "State", NULL, add_node_state},
                   {MUSTER_QUEUE, "State", NULL, add_partition_state}};
    const char *key = strsep(&value, "=");

    ARRAY_EACH (change, changes) {
        if (change->kind != kind || !value || !same_ignoring_case(change->key, key))
            continue;
        if (change->add)
            change->add(settings, value);
        else
            settings_add(settings, change->attribute, value);
        return;
    }
    fatal(EXIT_FAILURE, "updating %.64s is not supported; --help lists what is", key);
}

static int update(struct muster *muster, char **words)
{
    char *names = *words;
    const char *what = strsep(&names, "=");
    enum muster_kind kind = abbreviates(what, "JobId")      ? MUSTER_JOB
                            : abbreviates(what, "NodeName") ? MUSTER_NODE
                                                            : MUSTER_QUEUE;
    struct setting_list settings = {0};
    struct error error;
    int status = 0;

    if (!names || !words[1] || (kind == MUSTER_QUEUE && !abbreviates(what, "PartitionName")))
        usage_error(&scontrol);
    while (*++words)
        add_change(&settings, kind, *words);
    if (kind == MUSTER_JOB && !may_prioritize(muster, &settings, &error))
        fatal(EXIT_FAILURE, "Access/permission denied for job %s: %s", names, error.text);

    struct words all = kind == MUSTER_NODE ? hosts_expand(names) : split_ids(names);

    for (size_t i = 0; i < all.count; i++) {
        char *job = muster_id(all.all[i]);

        status |= report(muster,
                         kind == MUSTER_JOB
                             ? muster_alter(muster, job, settings.all, settings.count)
                             : muster_set(muster, kind, all.all[i], settings.all, settings.count));
        free(job);
    }
    words_free(&all);
    settings_free(&settings);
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
    char **words = options_read(&options, argc, argv, false);
    bool has_leader = false;

    if (abbreviates(*words, "show"))
        return show(muster, words + 1, given(&options, "oneliner"));
    if (abbreviates(*words, "update"))
        return update(muster, words + 1);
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
