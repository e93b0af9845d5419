#include "cli/slurm/scontrol_keys.h"

#include <ctype.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "cli/slurm/scontrol.h"
#include "dialect/slurm/batch.h"
#include "dialect/slurm/job_options.h"
#include "dialect/slurm/limit_keys.h"
#include "dialect/slurm/spelling.h"

static const char *keep(struct update *update, const char *string)
{
    words_add(&update->strings, copy_string(string));
    return update->strings.all[update->strings.count - 1];
}

bool update_set(struct update *update, const char *name, const char *value)
{
    struct muster_setting setting = {keep(update, name), keep(update, value ? value : "")};

    setting.operation = *setting.value ? MUSTER_SET : MUSTER_UNSET;
    APPEND(update->settings, update->count, setting);
    return true;
}

static bool set_unless_zero(struct update *update, const char *name, int64_t number)
{
    return update_set(update, name, number ? show_integer(number).text : "");
}

#define CONVERTER(function)                                                                        \
    static bool function(struct update *update, __attribute__((unused)) const char *attribute,     \
                         const char *text, __attribute__((unused)) struct error *error)

CONVERTER(as_count)
{
    int64_t count;

    return parse_count(same_ignoring_case(text, "unlimited") ? "0" : text, 0, &count, error) &&
           set_unless_zero(update, attribute, count);
}

CONVERTER(as_size)
{
    int64_t bytes;

    return parse_memory(text, &bytes, error) && set_unless_zero(update, attribute, bytes);
}

CONVERTER(as_span)
{
    int64_t seconds;

    return parse_time_limit(text, &seconds, error) && set_unless_zero(update, attribute, seconds);
}

CONVERTER(as_moment)
{
    int64_t time_ms;

    return parse_moment(text, true, &time_ms, error) &&
           set_unless_zero(update, attribute, time_ms / 1000);
}

CONVERTER(as_time_limit)
{
    int64_t before = update->job->spec->walltime_s, change;

    if (*text != '+' && *text != '-')
        return as_span(update, attribute, text, error);
    if (!parse_time_limit(text + 1, &change, error))
        return false;
    if (!before)
        return fail(error, "the job has no limit to change; give it a whole one");
    if (*text == '-' && change >= before)
        return fail(error, "the decrement is no less than the job's limit");
    return set_unless_zero(update, attribute, *text == '+' ? before + change : before - change);
}

CONVERTER(as_end_time)
{
    int64_t end_ms, start_ms = update->job->started_ms;

    if (!parse_moment(text, true, &end_ms, error))
        return false;
    if (!update->job->nodes || end_ms <= start_ms)
        return fail(error, "it is for a job that runs, and after its start; else set TimeLimit");
    return set_unless_zero(update, attribute, howmany(end_ms - start_ms, 1000));
}

CONVERTER(as_partitions)
{
    return update_set(update, strchr(text, ',') ? "queues" : "queue", text);
}

CONVERTER(as_dependency)
{
    char *depend = muster_dependency(same(text, "0") ? "" : text);

    update_set(update, attribute, depend);
    free(depend);
    return true;
}

CONVERTER(as_nice)
{
    int64_t nice;

    /* One that a priority can say is set as that, which release 0.1.0 knows too. */
    return parse_nice(text, &nice, &update->priority, error) &&
           (nice >= 0 && nice == -update->priority
                ? update_set(update, attribute, show_integer(update->priority).text)
                : update_set(update, "nice", show_integer(nice).text));
}

CONVERTER(as_priority)
{
    update->holds = same(text, "0");
    update->releases = !update->holds && update->job->holds;
    return update->holds || (parse_priority(text, &update->priority, error) &&
                             update_set(update, attribute, show_integer(update->priority).text));
}

CONVERTER(as_tier)
{
    int64_t tier;

    return parse_count(text, 0, &tier, error) && set_unless_zero(update, attribute, tier - 1);
}

CONVERTER(as_mail_types)
{
    struct text unknown = {0};

    update_set(update, attribute, mail_points_of(text, &unknown).text);
    if (unknown.size)
        complain("warning: MailType=%s is ignored", unknown.data);
    text_free(&unknown);
    return true;
}

CONVERTER(as_cpus)
{
    int64_t cpus;

    return parse_count(text, 1, &cpus, error) &&
           set_unless_zero(update, attribute,
                           howmany(cpus, MAX(update->job->spec->cpus_per_task, 1)));
}

/* A job says in one way how much memory it needs. */
CONVERTER(as_memory)
{
    const struct muster_job_spec *spec = update->job->spec;
    int64_t bytes;

    if (!parse_memory(text + (starts_with(text, "gres:gpu:") ? strlen("gres:gpu:") : 0), &bytes,
                      error))
        return false;
    if (spec->mem_bytes_per_node || spec->mem_bytes_per_cpu || spec->mem_bytes_per_gpu)
        update_set(update,
                   spec->mem_bytes_per_node  ? "tasks.mem_per_node"
                   : spec->mem_bytes_per_cpu ? "tasks.mem_per_cpu"
                                             : "tasks.mem_per_gpu",
                   "");
    return update_set(update, "tasks.all_mem", bytes ? "" : "true") &&
           set_unless_zero(update, attribute, bytes);
}

CONVERTER(as_cpus_per_gpu)
{
    return as_count(update, attribute, strrchr(text, ':') ? strrchr(text, ':') + 1 : text, error);
}

CONVERTER(as_sharing)
{
    if (!same_ignoring_case(text, "no") && !same_ignoring_case(text, "yes"))
        return fail(error, "it is YES or NO");
    return update_set(update, attribute, same_ignoring_case(text, "no") ? "true" : "");
}

CONVERTER(as_output)
{
    struct slurm_job job = {*update->job->spec};

    job.spec.array = update->job->array || update->job->index >= 0 ? "" : NULL;
    update_set(update, attribute, output_path(&job, update->job->owner, text));
    slurm_job_free(&job);
    return true;
}

static void set_amounts(struct update *update, const char *list,
                        const struct muster_amount *amounts, size_t count, bool unsets)
{
    for (size_t i = 0; i < count; i++) {
        char *name = format_string("%s.%s", list, amounts[i].name);

        if (!same(amounts[i].name, "tmp_disk"))
            update_set(update, name, unsets ? "" : amounts[i].text);
        free(name);
    }
}

/* For a key that is read as sbatch reads the option which stands in place of its attribute. */
CONVERTER(as_option)
{
    struct findings findings = {0};
    struct options options = {job_option_table, "sbatch", &findings};
    const struct muster_job_spec *before = update->job->spec;
    struct slurm_job job = {0};

    give(&options, attribute,
         starts_with(attribute, "gpus") && strstr(text, "gpu:")
             ? strstr(text, "gpu:") + strlen("gpu:")
             : text);
    slurm_job_read(&job, &options, this_submitter(), "update");
    findings.has_bad_option = false;
    settle(&options);
    if (same(attribute, "nodes")) {
        set_unless_zero(update, "tasks.nodes", job.spec.nodes);
        set_unless_zero(update, "tasks.max_nodes", job.spec.max_nodes);
    } else if (list_has("nodelist,exclude", attribute)) {
        bool excludes = same(attribute, "exclude");

        update_set(update, excludes ? "tasks.excluded_nodes" : "tasks.required_nodes",
                   excludes ? job.spec.excluded_nodes : job.spec.required_nodes);
    } else if (same(attribute, "licenses")) {
        set_amounts(update, "Resource_List", before->resources, before->resource_count, true);
        set_amounts(update, "Resource_List", job.resources, job.spec.resource_count, false);
    } else {
        set_unless_zero(update, "tasks.gpus", job.spec.gpus);
        set_unless_zero(update, "tasks.gpus_per_node", job.spec.gpus_per_node);
        set_unless_zero(update, "tasks.gpus_per_task", job.spec.gpus_per_task);
        update_set(update, "tasks.gpu_types", job.spec.gpu_types);
        set_amounts(update, "node_resources", before->node_resources,
                    same(attribute, "gres") ? before->node_resource_count : 0, true);
        set_amounts(update, "node_resources", job.node_resources, job.spec.node_resource_count,
                    false);
    }
    slurm_job_free(&job);
    findings_free(&findings);
    return true;
}

CONVERTER(as_node_state)
{
    if (abbreviates(text, "drain") || abbreviates(text, "down"))
        return update_set(update, attribute, abbreviates(text, "drain") ? "offline" : "down");
    if (abbreviates(text, "resume") || abbreviates(text, "undrain") || abbreviates(text, "idle"))
        return update_set(update, attribute, "free") && update_set(update, "comment", "");
    return fail(error, "a node's is DRAIN, DOWN, RESUME, UNDRAIN or IDLE");
}

CONVERTER(as_partition_state)
{
    bool is_up = abbreviates(text, "up"), is_down = abbreviates(text, "down"),
         drains = abbreviates(text, "drain");

    if (!is_up && !is_down && !drains && !abbreviates(text, "inactive"))
        return fail(error, "a partition's is UP, DOWN, DRAIN or INACTIVE");
    return update_set(update, "enabled", is_up || is_down ? "true" : "false") &&
           update_set(update, "started", is_up || drains ? "true" : "false");
}

CONVERTER(as_groups)
{
    bool is_open = same_ignoring_case(text, "all") || !*text;

    return update_set(update, "acl_group_enable", is_open ? "" : "true") &&
           update_set(update, attribute, is_open ? "" : text);
}

CONVERTER(as_allowed)
{
    return update_set(update, attribute, same_ignoring_case(text, "all") ? "" : text);
}

CONVERTER(as_denied)
{
    struct text list = {0};

    EACH_ITEM (name, text)
        text_printf(&list, "%s-%s", list.size ? "," : "", name.text);
    update_set(update, attribute, list.data);
    text_free(&list);
    return true;
}

CONVERTER(as_preemption)
{
    return update_set(update, attribute, same_ignoring_case(text, "off") ? "" : text);
}

/* Memory's is for a megabyte, unless it ends with K, G or T. Ours is for a gigabyte. */
CONVERTER(as_weights)
{
    EACH_ITEM (name, "charge_weight.ncpus,charge_weight.mem,charge_weight.ngpus")
        update_set(update, name.text, "");
    EACH_ITEM (item, text) {
        char *number = item.text, *unit;
        char *resource = resource_of_tres(strsep(&number, "="));
        double weight = strtod(number ? number : "", &unit);
        const char *units = "TGMK", *found = strchr(units, *unit ? toupper(*unit) : 'M');
        char *name = format_string("charge_weight.%s", resource);
        bool is_valid = number && unit != number && found && weight >= 0 && weight < 1e6;

        if (is_valid)
            update_set(
                update, name,
                show_decimal(
                    (int64_t)(0.5 + MILLION * weight *
                                        (same(resource, "mem")
                                             ? (double)(INT64_C(1) << 10 * (found - units)) / 1024
                                             : 1)))
                    .text);
        free(resource);
        free(name);
        if (!is_valid)
            return fail(error, "write it like CPU=1,Mem=0.25G,GRES/gpu=8");
    }
    return true;
}

/* Of those that a word could be short for, the first counts. */
static const struct update_key {
    enum muster_kind kind;
    const char *names, *attribute;
    bool (*convert)(struct update *update, const char *attribute, const char *text,
                    struct error *error); /* NULL takes the text as it is */
} keys[] = {
    {MUSTER_JOB, "JobName,Name", "Job_Name"},
    {MUSTER_JOB, "Partition", NULL, as_partitions},
    {MUSTER_JOB, "Account", "Account_Name"},
    {MUSTER_JOB, "QOS", "qos"},
    {MUSTER_JOB, "Switches", "switches", as_count},
    {MUSTER_JOB, "Comment", "remark"},
    {MUSTER_JOB, "WCKey", "project"},
    {MUSTER_JOB, "Requeue", "Rerunable"},
    {MUSTER_JOB, "MailUser", "Mail_Users"},
    {MUSTER_JOB, "MailType", "Mail_Points", as_mail_types},
    {MUSTER_JOB, "StdOut", "Output_Path", as_output},
    {MUSTER_JOB, "WorkDir", "directory"},
    {MUSTER_JOB, "ArrayTaskThrottle", "max_run_subjobs"},
    {MUSTER_JOB, "TimeLimit", "Resource_List.walltime", as_time_limit},
    {MUSTER_JOB, "TimeMin", "min_walltime", as_span},
    {MUSTER_JOB, "ReservationName", "reservation"},
    {MUSTER_JOB, "EndTime", "Resource_List.walltime", as_end_time},
    {MUSTER_JOB, "StartTime,EligibleTime", "Execution_Time", as_moment},
    {MUSTER_JOB, "Dependency", "depend", as_dependency},
    {MUSTER_JOB, "Deadline", "deadline", as_moment},
    {MUSTER_JOB, "Nice", "Priority", as_nice},
    {MUSTER_JOB, "Priority", "Priority", as_priority},
    {MUSTER_JOB, "NumNodes,ReqNodes", "nodes", as_option},
    {MUSTER_JOB, "NumTasks,ReqProcs", "tasks.count", as_count},
    {MUSTER_JOB, "NumCPUs", "tasks.count", as_cpus},
    {MUSTER_JOB, "CPUsPerTask", "tasks.cpus_per_task", as_count},
    {MUSTER_JOB, "TasksPerNode", "tasks.per_node", as_count},
    {MUSTER_JOB, "MinCPUsNode", "tasks.min_cpus", as_count},
    {MUSTER_JOB, "ReqSockets", "tasks.min_sockets", as_count},
    {MUSTER_JOB, "ReqCores", "tasks.min_cores_per_socket", as_count},
    {MUSTER_JOB, "MinMemoryNode", "tasks.mem_per_node", as_memory},
    {MUSTER_JOB, "MinMemoryCPU", "tasks.mem_per_cpu", as_memory},
    {MUSTER_JOB, "MemPerTres", "tasks.mem_per_gpu", as_memory},
    {MUSTER_JOB, "CpusPerTres", "tasks.cpus_per_gpu", as_cpus_per_gpu},
    {MUSTER_JOB, "MinTmpDiskNode", "node_resources.tmp_disk", as_size},
    {MUSTER_JOB, "Gres,TresPerNode", "gres", as_option},
    {MUSTER_JOB, "TresPerJob", "gpus", as_option},
    {MUSTER_JOB, "TresPerTask", "gpus-per-task", as_option},
    {MUSTER_JOB, "Licenses", "licenses", as_option},
    {MUSTER_JOB, "ReqNodeList,NodeList", "nodelist", as_option},
    {MUSTER_JOB, "ExcNodeList", "exclude", as_option},
    {MUSTER_JOB, "Features", "tasks.constraint"},
    {MUSTER_JOB, "Prefer", "tasks.preferred"},
    {MUSTER_JOB, "OverSubscribe,Shared", "tasks.exclusive", as_sharing},
    {MUSTER_NODE, "State", "state", as_node_state},
    {MUSTER_NODE, "Reason,Comment", "comment"},
    {MUSTER_NODE, "Features,AvailableFeatures,ActiveFeatures", "resources_available.features"},
    {MUSTER_QUEUE, "State", NULL, as_partition_state},
    {MUSTER_QUEUE, "MaxTime", "resources_max.walltime", as_span},
    {MUSTER_QUEUE, "DefaultTime", "resources_default.walltime", as_span},
    {MUSTER_QUEUE, "MinNodes", "resources_min.nodect", as_count},
    {MUSTER_QUEUE, "MaxNodes", "resources_max.nodect", as_count},
    {MUSTER_QUEUE, "DefMemPerCPU", "default_chunk.pmem", as_size},
    {MUSTER_QUEUE, "PriorityTier", "Priority", as_tier},
    {MUSTER_QUEUE, "AllowGroups", "acl_groups", as_groups},
    {MUSTER_QUEUE, "Nodes", "nodes"},
    {MUSTER_QUEUE, "AllowAccounts", "acl_accounts", as_allowed},
    {MUSTER_QUEUE, "AllowQos", "acl_qos", as_allowed},
    {MUSTER_QUEUE, "DenyAccounts", "acl_accounts", as_denied},
    {MUSTER_QUEUE, "DenyQos", "acl_qos", as_denied},
    {MUSTER_QUEUE, "QOS", "qos"},
    {MUSTER_QUEUE, "PriorityJobFactor", "priority_factor", as_count},
    {MUSTER_QUEUE, "DefMemPerNode", "default_chunk.mem", as_size},
    {MUSTER_QUEUE, "PreemptMode", "preempt", as_preemption},
    {MUSTER_QUEUE, "TRESBillingWeights", NULL, as_weights},
};

static const struct update_key *find_key(enum muster_kind kind, const char *name)
{
    ARRAY_EACH (key, keys)
        EACH_ITEM (each, key->names)
            if (key->kind == kind && strlen(name) > 1 && abbreviates(name, each.text) &&
                !same_ignoring_case(name, "default"))
                return key;
    refuse_word("Update of this parameter is not supported", name);
}

/* "TimeLimit+=10" is "TimeLimit=+10", and "Nice" alone has its usual value. */
void update_read(struct update *update, const char *word)
{
    size_t length = strcspn(word, "+-=");
    const char *equals = strchr(word, '=');
    char *name = must(strndup(word, length));
    char *text = equals ? format_string("%.*s%s", (int)(equals - word) - (int)length, word + length,
                                        equals + 1)
                        : copy_string("");
    const struct update_key *key = find_key(update->kind, name);
    size_t first = update->count;
    struct error error = {"write it as KEY=VALUE"};

    require_valid((equals || key->convert == as_nice) &&
                      (key->convert ? key->convert(update, key->attribute, text, &error)
                                    : update_set(update, key->attribute, text)),
                  name, &error);
    if (key->kind == MUSTER_QUEUE && !key->convert && word[length] != '=') { /* Nodes+=n7 */
        update->settings[first].operation = word[length] == '+' ? MUSTER_ADD : MUSTER_SUBTRACT;
        update->settings[first].value++;
    }
    free(text);
    free(name);
}

void update_free(struct update *update)
{
    words_free(&update->strings);
    free(update->settings);
}
