#include "dialect/slurm/limit_keys.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "dialect/slurm/spelling.h"
#include "dialect/values.h"

#define ALL "o:PBS_ALL"
#define EACH_USER "u:PBS_GENERIC"
#define EACH_ACCOUNT "a:PBS_GENERIC"

/* clang-format off */
/* Of those that a word could be short for, the first counts. */
const struct limit_key limit_keys[] = {
    {"Fairshare,Shares", 2, "Share", 9, OF_ASSOCIATION, KEY_SHARES, "shares"},
    {"DefaultQOS,DefQOS", 8, "Def QOS", 9, OF_ASSOCIATION, KEY_TEXT, "default_qos"},
    {"QOS,QOSLevel", 1, "QOS", 20, OF_ASSOCIATION, KEY_QOS_LIST, "qos"},
    {"RawUsage", 4, "RawUsage", 10, OF_BOTH, KEY_TEXT, "raw_usage"},
    {"Description", 3, "Descr", 20, OF_QOS, KEY_TEXT, "description"},
    {"Priority", 3, "Priority", 10, OF_QOS, KEY_TEXT, "priority"},
    {"Flags", 2, "Flags", 40, OF_QOS, KEY_FLAGS},
    {"Preempt", 7, "Preempt", 10, OF_QOS, KEY_TEXT, "preempts"},
    {"PreemptMode", 8, "PreemptMode", 11, OF_QOS, KEY_PREEMPT_MODE, "preempt_mode"},
    {"UsageFactor", 6, "UsageFactor", 11, OF_QOS, KEY_FACTOR, "usage_factor"},

    {"GrpTRES", 7, "GrpTRES", 13, OF_BOTH, KEY_TRES_LINES, "max_run_res", ALL},
    {"GrpTRESMins", 8, "GrpTRESMins", 13, OF_BOTH, KEY_BUDGETS},
    {"GrpJobs", 4, "GrpJobs", 7, OF_BOTH, KEY_LINE, "max_run", ALL},
    {"GrpSubmitJobs", 4, "GrpSubmit", 9, OF_BOTH, KEY_LINE, "max_queued", ALL},
    {"MaxTRESPerJob", 7, "MaxTRES", 13, OF_BOTH, KEY_TRES_BOUNDS, "resources_max"},
    {"MaxWallDurationPerJob", 4, "MaxWall", 11, OF_BOTH, KEY_WALL, "resources_max.walltime"},
    {"MinTRESPerJob", 7, "MinTRES", 13, OF_QOS, KEY_TRES_BOUNDS, "resources_min"},
    {"MaxJobs", 4, "MaxJobs", 7, OF_ASSOCIATION, KEY_LINE, "max_run", EACH_USER},
    {"MaxSubmitJobs", 4, "MaxSubmit", 9, OF_ASSOCIATION, KEY_LINE, "max_queued", EACH_USER},
    {"MaxTRESPerUser,MaxTRESPU", 9, "MaxTRESPU", 13, OF_QOS, KEY_TRES_LINES, "max_run_res", EACH_USER},
    {"MaxJobsPerUser,MaxJobsPU", 4, "MaxJobsPU", 9, OF_QOS, KEY_LINE, "max_run", EACH_USER},
    {"MaxSubmitJobsPerUser,MaxSubmitJobsPU,MaxSubmitPU", 4, "MaxSubmitPU", 11, OF_QOS, KEY_LINE, "max_queued", EACH_USER},
    {"MaxTRESPerAccount,MaxTRESPA", 9, "MaxTRESPA", 13, OF_QOS, KEY_TRES_LINES, "max_run_res", EACH_ACCOUNT},
    {"MaxJobsPerAccount,MaxJobsPA", 9, "MaxJobsPA", 9, OF_QOS, KEY_LINE, "max_run", EACH_ACCOUNT},
    {"MaxSubmitJobsPerAccount,MaxSubmitJobsPA,MaxSubmitPA", 11, "MaxSubmitPA", 11, OF_QOS, KEY_LINE, "max_queued", EACH_ACCOUNT},

    /* As they were called before there were TRES. */
    {"GrpCPUs", 6, "GrpCPUs", 8, OF_BOTH, KEY_TRES_LINES, "max_run_res", ALL, "cpu"},
    {"GrpMemory", 4, "GrpMem", 7, OF_BOTH, KEY_TRES_LINES, "max_run_res", ALL, "mem"},
    {"GrpNodes", 4, "GrpNodes", 8, OF_BOTH, KEY_TRES_LINES, "max_run_res", ALL, "node"},
    {"GrpCPUMins", 7, "GrpCPUMins", 11, OF_BOTH, KEY_BUDGETS, .tres = "cpu"},
    {"MaxCPUsPerJob", 7, "MaxCPUs", 8, OF_BOTH, KEY_TRES_BOUNDS, "resources_max", .tres = "cpu"},
    {"MaxNodesPerJob", 4, "MaxNodes", 8, OF_BOTH, KEY_TRES_BOUNDS, "resources_max", .tres = "node"},
    {"MinCPUsPerJob", 7, "MinCPUs", 8, OF_QOS, KEY_TRES_BOUNDS, "resources_min", .tres = "cpu"},
    {"MaxCPUsPerUser,MaxCPUsPU", 9, "MaxCPUsPU", 9, OF_QOS, KEY_TRES_LINES, "max_run_res", EACH_USER, "cpu"},
    {"MaxNodesPerUser,MaxNodesPU", 10, "MaxNodesPU", 10, OF_QOS, KEY_TRES_LINES, "max_run_res", EACH_USER, "node"},

    {"Priority", 3, "Priority", 10, OF_ASSOCIATION, KEY_IGNORED, ""},
    {"GraceTime", 3, "GraceTime", 10, OF_QOS, KEY_IGNORED, "00:00:00"},
    {"PreemptExemptTime", 8, "PreemptExemptTime", 19, OF_QOS, KEY_IGNORED, ""},
    {"UsageThreshold", 6, "UsageThres", 10, OF_QOS, KEY_IGNORED, ""},
    {"LimitFactor", 6, "LimitFactor", 11, OF_QOS, KEY_IGNORED, ""},
    {"GrpTRESRunMins,GrpCPURunMins", 7, "GrpTRESRunMins", 13, OF_BOTH, KEY_IGNORED, ""},
    {"GrpWall", 4, "GrpWall", 11, OF_BOTH, KEY_IGNORED, ""},
    {"GrpJobsAccrue", 8, "GrpJobsAccrue", 13, OF_BOTH, KEY_IGNORED, ""},
    {"MaxTRESPerNode", 11, "MaxTRESPerNode", 14, OF_BOTH, KEY_IGNORED, ""},
    {"MaxTRESMinsPerJob", 8, "MaxTRESMins", 13, OF_BOTH, KEY_IGNORED, ""},
    {"MaxCPUMinsPerJob", 7, "MaxCPUMins", 11, OF_BOTH, KEY_IGNORED, ""},
    {"MaxTRESRunMinsPU,MaxTRESRunMinsPA,MaxTRESRunMinsPerUser,MaxTRESRunMinsPerAccount", 8, "MaxTRESRunMins", 15, OF_QOS, KEY_IGNORED, ""},
    {"MaxJobsAccrue,MaxJobsAccruePU,MaxJobsAccruePA,MaxJobsAccruePerUser,MaxJobsAccruePerAccount", 8, "MaxJobsAccrue", 13, OF_BOTH, KEY_IGNORED, ""},
    {"MinPrioThreshold", 4, "MinPrioThres", 12, OF_BOTH, KEY_IGNORED, ""},
    {0},
};
/* clang-format on */

const char *const qos_flags[3][2] = {{"DenyOnLimit", "deny_on_limit"},
                                     {"OverPartQOS", "overrides_queue_qos"},
                                     {"PartitionTimeLimit", "overrides_queue_walltime"}};

const struct limit_key *find_limit_key(const char *word, unsigned owners)
{
    for (const struct limit_key *key = limit_keys; key->names; key++)
        EACH_ITEM (name, key->owners & owners ? key->names : "")
            if (strlen(word) >= MIN(key->least, strlen(name.text)) &&
                strncasecmp(word, name.text, strlen(word)) == 0)
                return key;
    return NULL;
}

bool key_is_inherited(const struct limit_key *key)
{
    return key->owners & OF_ASSOCIATION &&
           (starts_with(key->names, "Max") || starts_with(key->names, "DefaultQOS") ||
            key->form == KEY_QOS_LIST);
}

static const char *const tres_names[][2] = {
    {"cpu", "ncpus"}, {"mem", "mem"}, {"node", "nodect"}, {"gres/gpu", "ngpus"}};

char *tres_name(const char *resource)
{
    ARRAY_EACH (names, tres_names)
        if (same((*names)[1], resource))
            return copy_string((*names)[0]);
    return format_string("gres/%s", resource);
}

/* A site's own resource has the name of its gres or its licence. */
char *resource_of_tres(const char *tres)
{
    ARRAY_EACH (names, tres_names)
        if (same_ignoring_case((*names)[0], tres))
            return copy_string((*names)[1]);
    return copy_string(strchr(tres, '/') ? strchr(tres, '/') + 1 : tres);
}

void add_setting(struct setting_list *to, const char *name, enum muster_operation operation,
                 const char *value)
{
    words_add(&to->strings, copy_string(name));
    words_add(&to->strings, copy_string(value));

    char **pair = to->strings.all + to->strings.count - 2;

    APPEND(to->all, to->count,
           ((struct muster_setting){pair[0], pair[1], *value ? operation : MUSTER_UNSET}));
}

void setting_list_free(struct setting_list *list)
{
    free(list->all);
    words_free(&list->strings);
    words_free(&list->warnings);
}

/* A negative number takes the limit away. */
static void add_limit(struct setting_list *to, const char *attribute, const char *party,
                      int64_t number, const struct muster_object *now)
{
    char *line = format_string("[%s=%" PRId64 "]", party ? party : "", number);

    if (!party)
        add_setting(to, attribute, MUSTER_SET, number < 0 ? "" : show_integer(number).text);
    else if (number >= 0 || (now && strstr(text_of(now, attribute, ""), party)))
        add_setting(to, attribute, number < 0 ? MUSTER_SUBTRACT : MUSTER_ADD, line);
    free(line);
}

static bool read_amount(const char *text, bool is_memory, int64_t *number, struct error *error)
{
    *number = -1;
    return same(text, "-1") ||
           (is_memory ? parse_memory(text, number, error) : parse_count(text, 0, number, error));
}

static bool read_budget(struct setting_list *to, const char *resource, const char *text,
                        struct error *error)
{
    const char *attribute = same(resource, "ncpus")                   ? "budget_core_hours"
                            : same(resource, "ngpus")                 ? "budget_gpu_hours"
                            : same_ignoring_case(resource, "billing") ? "budget_billing_hours"
                                                                      : NULL;
    int64_t minutes = -1;

    if (!same(text, "-1") && !parse_integer(text, 0, INT64_MAX / 64, &minutes, error))
        return false;
    if (attribute)
        add_setting(to, attribute, MUSTER_SET, minutes < 0 ? "" : show_duration(60 * minutes).text);
    if (minutes >= 0)
        words_printf(&to->warnings,
                     attribute ? "GrpTRESMins is a budget, of which what is spent does not decay; "
                                 "qmgr sets a budget_period after which it renews"
                               : "GrpTRESMins is ignored but for cpu, gres/gpu and billing");
    return true;
}

static bool read_tres(struct setting_list *to, const struct limit_key *key, const char *tres,
                      const char *text, const struct muster_object *now, struct error *error)
{
    char *resource = resource_of_tres(tres);
    char *attribute =
        format_string("%s.%s", key->form == KEY_BUDGETS ? "" : key->attribute, resource);
    int64_t number = -1;
    bool is_valid = key->form == KEY_BUDGETS
                        ? read_budget(to, resource, text, error)
                        : read_amount(text, same(resource, "mem"), &number, error);

    if (key->form != KEY_BUDGETS &&
        (strchr(resource, ':') || list_has("billing,energy,vmem,pages,disk", resource)))
        words_printf(
            &to->warnings,
            "%s=%s is ignored: limits are on cpu, mem, node, all GPUs and the site's resources",
            key->header, tres);
    else if (key->form != KEY_BUDGETS && is_valid)
        add_limit(to, attribute, key->party, number, now);
    free(attribute);
    free(resource);
    return is_valid;
}

static bool read_tres_list(struct setting_list *to, const struct limit_key *key, const char *list,
                           const struct muster_object *now, struct error *error)
{
    if (key->tres)
        return read_tres(to, key, key->tres, list, now, error);
    EACH_ITEM (item, list) {
        char *text = item.text;

        strsep(&text, "=");
        if (!text)
            return fail(error, "write it like cpu=16,mem=64G,gres/gpu=2");
        if (!read_tres(to, key, trim(item.text), trim(text), now, error))
            return false;
    }
    return true;
}

/* Where the list only changes the parent's, so do its new names. */
static void read_qos_list(struct setting_list *to, char sign, const char *value,
                          const struct muster_object *now)
{
    const char *before = now ? text_of(now, "qos", "") : "";
    bool is_whole = *before && !strchr("+-", *before);

    if (!sign && (!*value || !strchr("+-", *value))) {
        add_setting(to, "qos", MUSTER_SET, value);
        return;
    }
    EACH_ITEM (item, value) {
        bool is_signed = *item.text == '+' || *item.text == '-';
        bool adds = (is_signed ? *item.text : sign) != '-';
        char *name = format_string("%c%s", adds ? '-' : '+', item.text + is_signed);

        add_setting(to, "qos", adds && is_whole ? MUSTER_ADD : MUSTER_SUBTRACT, name + is_whole);
        *name = adds ? '+' : '-';
        if (!is_whole)
            add_setting(to, "qos", MUSTER_ADD, name);
        free(name);
    }
}

static void read_flags(struct setting_list *to, char sign, const char *value)
{
    ARRAY_EACH (flag, qos_flags) {
        bool is_named = strcasestr(value, (*flag)[0]);

        if (is_named || !sign)
            add_setting(to, (*flag)[1], MUSTER_SET, is_named && sign != '-' ? "true" : "");
    }
    EACH_ITEM (item, sign == '-' || same(value, "-1") ? "" : value)
        if (!strcasestr("DenyOnLimit,OverPartQOS,PartitionTimeLimit,NoDecay,UsageFactorSafe",
                        item.text))
            words_printf(&to->warnings, "the flag %s is ignored", item.text);
}

bool read_limit_key(struct setting_list *to, const struct limit_key *key, char sign,
                    const char *value, const struct muster_object *now, struct error *error)
{
    bool clears = same(value, "-1") || !*value;
    int64_t number = -1;

    if (sign && key->form != KEY_QOS_LIST && key->form != KEY_FLAGS &&
        !starts_with(key->names, "Preempt"))
        return fail(error, "it is set with =");
    switch (key->form) {
    case KEY_LINE:
        if (!read_amount(value, false, &number, error))
            return false;
        add_limit(to, key->attribute, key->party, number, now);
        return true;
    case KEY_TRES_LINES:
    case KEY_TRES_BOUNDS:
    case KEY_BUDGETS:
        return read_tres_list(to, key, value, now, error);
    case KEY_WALL:
        if (!clears && !parse_time_limit(value, &number, error))
            return false;
        add_limit(to, key->attribute, NULL, number ? number : -1, now);
        return true;
    case KEY_SHARES:
        clears |= same_ignoring_case(value, "parent") || same(value, "2147483647");
        add_setting(to, "shares_from_parent", MUSTER_SET,
                    clears && strlen(value) > 2 ? "true" : "");
        break;
    case KEY_QOS_LIST:
        read_qos_list(to, sign, clears ? "" : value, now);
        return true;
    case KEY_FLAGS:
        read_flags(to, sign, value);
        return true;
    case KEY_PREEMPT_MODE:
        clears |= same_ignoring_case(value, "cluster");
        break;
    case KEY_IGNORED:
        if (!clears && value[strspn(value, "0:")])
            words_printf(&to->warnings, "%s is ignored: muster has no such setting", key->header);
        return true;
    default:
        break;
    }
    add_setting(to, key->attribute,
                sign == '+' ? MUSTER_ADD
                : sign      ? MUSTER_SUBTRACT
                            : MUSTER_SET,
                clears ? "" : value);
    return true;
}
