/* scontrol_update.c - change jobs, nodes and partitions by Slurm's keys. */
#include "base/alloc.h"
#include "cli/slurm/hosts.h"
#include "cli/slurm/selection.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/spelling.h"
#include "dialect/slurm/submit.h"

/* Starts out zeroed. */
struct setting_list {
    struct muster_setting *all;
    size_t count;
    struct words values; /* that they point at */
    int64_t priority;    /* if they set one */
};

static void settings_add(struct setting_list *settings, const char *name, const char *value)
{
    words_add(&settings->values, copy_string(value));
    APPEND(settings->all, settings->count,
           ((struct muster_setting){name, settings->values.all[settings->values.count - 1]}));
}

static void add_time_limit(struct setting_list *settings, const char *text)
{
    struct error error;
    int64_t seconds;

    require_valid(parse_time_limit(text, &seconds, &error), EXIT_BAD_OPTION, "TimeLimit", &error);
    settings_add(settings, "Resource_List.walltime", seconds ? show_integer(seconds).text : "");
    settings->all[settings->count - 1].operation = seconds ? MUSTER_SET : MUSTER_UNSET;
}

static void add_dependency(struct setting_list *settings, const char *text)
{
    struct text depend = {0};
    struct error error;

    require_valid(parse_dependency(text, &depend, &error), EXIT_BAD_OPTION, "Dependency", &error);
    settings_add(settings, "depend", text_string(&depend));
    text_free(&depend);
}

static void add_begin(struct setting_list *settings, const char *text)
{
    struct error error;
    int64_t time_ms = 0;

    require_valid(parse_moment(text, true, &time_ms, &error), EXIT_BAD_OPTION, "StartTime", &error);
    settings_add(settings, "Execution_Time", show_integer(time_ms / 1000).text);
}

static void add_nice(struct setting_list *settings, const char *text)
{
    struct error error;

    require_valid(parse_nice(text, &settings->priority, &error), EXIT_BAD_OPTION, "Nice", &error);
    settings_add(settings, "Priority", show_integer(settings->priority).text);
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
                   {MUSTER_JOB, "TimeLimit", NULL, add_time_limit},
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

int scontrol_update(struct muster *muster, char **words)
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
    if (kind == MUSTER_JOB && !may_prioritize(muster, settings.priority, &error))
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
    words_free(&settings.values);
    free(settings.all);
    return status;
}
