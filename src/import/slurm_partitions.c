/* slurm_partitions.c - the PartitionName lines of slurm.conf, as queues. */

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/units.h"
#include "dialect/slurm/limit_keys.h"
#include "import/slurm.h"

enum {
    SLURM_KILL_WAIT_S = 30
};

/* Tiers are any numbers up to 65533, and a queue's priority is its rank among them. */
struct partition_tier {
    uint64_t tier;
    struct tree_link link;
};

struct partitions {
    struct slurm_import *import;
    struct tree tiers;
    int64_t least_safe_tier; /* of those whose jobs are never preempted */
    struct old_setting *kill_wait;
    struct tree node_sets;
};

struct node_set {
    const char *name;
    const struct conf_section *line;
    struct tree_link link;
};

void import_job_defaults(struct old_site *site, const struct conf_section *section,
                         struct object_name object)
{
    static const char *const sizes[][2] = {{"DefMemPerCPU", "default_chunk.pmem"},
                                           {"DefMemPerNode", "default_chunk.mem"},
                                           {"DefMemPerGPU", "tasks_default.mem_per_gpu"},
                                           {"MaxMemPerCPU", "tasks_max.mem_per_cpu"},
                                           {"MaxMemPerNode", "tasks_max.mem_per_node"}};

    ARRAY_EACH (size, sizes) {
        struct old_setting *setting = conf_get(section, (*size)[0]);
        int64_t megabytes = conf_number(setting, 0);

        if (megabytes)
            carry(site, setting, object, (*size)[1], show_size(megabytes * MIB).text);
        mark_needless(setting, "it is switched off");
    }
    carry_number(site, conf_get(section, "DefCpuPerGPU"), object, "tasks_default.cpus_per_gpu");
}

const char *preempt_mode_in(const struct conf_section *section)
{
    static const char *const modes[] = {"off", "suspend", "requeue", "cancel"};
    const char *found = NULL;

    ARRAY_EACH (mode, modes) {
        struct old_setting *flag = conf_flag(section, "PreemptMode", *mode);

        found = flag ? *mode : found;
        mark_carried(flag);
    }
    if (found && same(found, "suspend"))
        mark_needless(conf_flag(section, "PreemptMode", "gang"),
                      "a suspended job resumes by itself");
    return found;
}

/* muster would take such a name for a feature. */
static void check_node_names(const struct partitions *all, struct old_setting *nodes)
{
    struct text names = {0};

    if (nodes && !conf_is(nodes, "ALL") && !strchr(nodes->value, ' '))
        expand_hosts(all->import, nodes, &names);
    EACH_WORD (name, text_bytes(&names))
        if (!tree_find(&all->import->nodes, &name) && !tree_find(&all->node_sets, &name))
            mark_not_carried(
                nodes, "no NodeName line has %s; add one, or take it out of the partition", name);
    text_free(&names);
}

/* Its items are host lists, ALL, or the names of node sets. */
static void import_node_list(const struct partitions *all, const struct conf_section *line,
                             struct object_name queue)
{
    struct old_setting *nodes = conf_get(line, "Nodes");
    char *copy = copy_string(nodes ? nodes->value : "");
    struct text list = {0};

    for (char *rest = copy, *item;
         list.size < MAX_IMPORT_BYTES / 64 && (item = strsep(&rest, ", "));) {
        const struct node_set *set = tree_find(&all->node_sets, &item);
        struct old_setting *members = set ? conf_get(set->line, "Nodes,Feature") : NULL;

        if (*item)
            text_printf(&list, "%s%s", list.size ? "," : "", members ? members->value : item);
        mark_carried(members);
    }
    if (list.size)
        carry(all->import->site, nodes, queue, "nodes",
              same_ignoring_case(list.data, "ALL") ? "ALL" : list.data);
    text_free(&list);
    free(copy);
}

static void import_bounds(struct old_site *site, const struct conf_section *line,
                          struct object_name queue)
{
    static const struct {
        const char *key, *attribute;
        bool is_time;
    } bounds[] = {{"MaxTime", "resources_max.walltime", true},
                  {"DefaultTime", "resources_default.walltime", true},
                  {"MaxNodes", "resources_max.nodect"},
                  {"MinNodes", "resources_min.nodect"}};

    ARRAY_EACH (bound, bounds) {
        struct old_setting *setting = conf_get(line, bound->key);
        int64_t number = conf_is(setting, "NONE")
                             ? 0
                             : (bound->is_time ? conf_seconds : conf_number)(setting, 0);

        if (number > same(bound->key, "MinNodes"))
            carry(site, setting, queue, bound->attribute,
                  (bound->is_time ? show_duration : show_integer)(number).text);
        mark_carried(setting);
    }
}

/* Slurm reads a list of those that are denied only where none is of those that are allowed. */
static void import_list(struct old_site *site, const struct conf_section *line,
                        struct object_name queue, const char *noun, const char *attribute)
{
    char *allow_key = format_string("Allow%s", noun), *deny_key = format_string("Deny%s", noun);
    struct old_setting *allowed = conf_get(line, allow_key), *denied = conf_get(line, deny_key);
    bool allows = allowed && !conf_is(allowed, "ALL");
    struct text list = {0};

    EACH_ITEM (name, allows ? allowed->value : denied ? denied->value : "")
        text_printf(&list, "%s%s%s", list.size ? "," : "", allows ? "" : "-", name.text);
    if (list.size)
        carry(site, allows ? allowed : denied, queue, attribute, list.data);
    mark_carried(allowed);
    mark_needless(denied, "Slurm reads only the list of those that are allowed");
    text_free(&list);
    free(allow_key);
    free(deny_key);
}

static void import_access(struct old_site *site, const struct conf_section *line,
                          struct object_name queue)
{
    struct old_setting *groups = conf_get(line, "AllowGroups"),
                       *root_only = conf_get(line, "RootOnly");
    struct old_setting *no_root = conf_get(line, "DisableRootJobs");

    import_list(site, line, queue, "Accounts", "acl_accounts");
    import_list(site, line, queue, "Qos", "acl_qos");
    import_list(site, line, queue, "Groups", "acl_groups");
    if (groups && !conf_is(groups, "ALL"))
        carry(site, groups, queue, "acl_group_enable", "true");
    if (conf_is(root_only, CONF_YES) || conf_is(no_root, CONF_YES)) {
        carry(site, NULL, queue, "acl_users", conf_is(root_only, CONF_YES) ? "root" : "-root,*");
        carry(site, NULL, queue, "acl_user_enable", "true");
    }
    mark_carried(root_only);
    mark_carried(no_root);
}

/* "CPU=1.0,Mem=0.25G,GRES/gpu=2". The weight of memory is for a megabyte, unless it has a unit. */
static void import_billing(struct old_site *site, struct old_setting *weights,
                           struct object_name queue)
{
    static const char units[] = "KMGTP";

    EACH_ITEM (item, weights ? weights->value : "") {
        char *text = item.text, *unit;
        char *resource = resource_of_tres(strsep(&text, "="));
        char *attribute = format_string("charge_weight.%s", resource);
        double weight = strtod(text ? text : "", &unit);
        const char *found = strchr(units, *unit ? *unit & ~0x20 : 'M');

        for (const char *step = units; same(resource, "mem") && found && step <= found; step++)
            weight *= step == units ? 1024 * 1024 : 1.0 / 1024;
        if (!text || unit == text || !found || !(weight >= 0 && weight < 1e9))
            mark_not_carried(weights, "write it like CPU=1,Mem=0.25G");
        else
            carry(site, weights, queue, attribute,
                  show_decimal((int64_t)(weight * MILLION + 0.5)).text);
        free(attribute);
        free(resource);
    }
}

static int64_t tier_of(const struct conf_section *line)
{
    struct old_setting *tier = conf_get(line, "PriorityTier");

    return conf_number(tier ? tier : conf_get(line, "Priority"), 1);
}

static const char *mode_of(const struct slurm_import *import, const struct conf_section *line)
{
    const char *own = preempt_mode_in(line);

    return !import->preempt_mode || import->preempts_by_qos ? "off"
           : own                                            ? own
                                                            : import->preempt_mode;
}

static void import_rank(const struct partitions *all, const struct conf_section *line,
                        struct object_name queue)
{
    struct old_site *site = all->import->site;
    struct old_setting *tier = conf_get(line, "PriorityTier"), *both = conf_get(line, "Priority");
    struct old_setting *factor = conf_get(line, "PriorityJobFactor");
    size_t rank = tree_count_before(&all->tiers, &(uint64_t){(uint64_t)tier_of(line)});
    const char *mode = mode_of(all->import, line);

    if (rank)
        carry(site, tier ? tier : both, queue, "Priority", show_integer((int64_t)rank).text);
    if (conf_number(factor ? factor : both, 1) > 1)
        carry_number(site, factor ? factor : both, queue, "priority_factor");
    mark_carried(tier);
    mark_carried(both);
    mark_carried(factor);
    if (same(mode, "off") || rank + 1 == tree_count(&all->tiers))
        return;
    carry(site, NULL, queue, "preempt", same(mode, "suspend") ? mode : "requeue");
    if (same(mode, "cancel"))
        mark_not_carried(
            line->settings[0],
            "its preempted jobs are requeued, and not cancelled; a QOS's preempt_mode can cancel");
    if (all->least_safe_tier <= tier_of(line))
        mark_not_carried(line->settings[0],
                         "its jobs also yield to those of partitions with PreemptMode=OFF and no "
                         "higher tier; use QOS to keep them apart");
}

static void import_partition(const struct partitions *all, const struct conf_section *line)
{
    struct old_site *site = all->import->site;
    struct object_name queue = {MUSTER_QUEUE, line->settings[0]->value};
    struct old_setting *state = conf_get(line, "State"), *is_default = conf_get(line, "Default");
    struct old_setting *sharing = conf_get(line, "OverSubscribe,Shared"),
                       *spread = conf_get(line, "LLN");
    struct old_setting *qos = conf_get(line, "QOS");

    create_object_for(site, line->settings[0], queue);
    import_node_list(all, line, queue);
    check_node_names(all, conf_get(line, "Nodes"));
    import_bounds(site, line, queue);
    import_job_defaults(site, line, queue);
    import_access(site, line, queue);
    import_billing(site, conf_get(line, "TRESBillingWeights"), queue);
    import_rank(all, line, queue);
    if (qos)
        carry(site, qos, queue, "qos", qos->value);
    if (conf_is(sharing, "EXCLUSIVE"))
        carry(site, sharing, queue, "tasks_default.exclusive", "true");
    if (conf_is(spread, CONF_YES))
        carry(site, spread, queue, "node_order", "spread");
    carry(site, all->kill_wait, queue, "kill_delay",
          show_integer(conf_number(all->kill_wait, SLURM_KILL_WAIT_S)).text);
    carry(site, state, queue, "enabled", conf_is(state, "DRAIN,INACTIVE") ? "false" : "true");
    /* Without a list it would have every node, where in Slurm it has none. */
    carry(site, state, queue, "started",
          conf_is(state, "DOWN,INACTIVE") || !conf_get(line, "Nodes") ? "false" : "true");
    if (conf_is(is_default, CONF_YES))
        carry(site, is_default, THE_SERVER, "default_queue", queue.name);
    mark_carried(is_default);
}

void import_partitions(struct slurm_import *import)
{
    struct partition_tier *tiers = NEW_ARRAY(struct partition_tier, import->conf.line_count),
                          *tier = tiers;
    struct node_set *sets = NEW_ARRAY(struct node_set, import->conf.line_count), *set = sets;
    struct partitions all = {import, TREE(struct partition_tier, link, by_number), INT64_MAX,
                             conf_get(import->global, "KillWait"),
                             TREE(struct node_set, link, by_text)};

    EACH_CONF_LINE (line, &import->conf, "NodeSet") {
        *set = (struct node_set){line->settings[0]->value, line};
        if (!tree_find(&all.node_sets, set))
            tree_insert(&all.node_sets, set++);
        mark_carried(line->settings[0]);
        mark_needless(conf_get(line, "Nodes,Feature"), "no partition uses that node set");
    }
    EACH_CONF_LINE (line, &import->conf, "PartitionName") {
        tier->tier = (uint64_t)tier_of(line);
        if (same(mode_of(import, line), "off"))
            all.least_safe_tier = MIN(all.least_safe_tier, tier_of(line));
        if (!tree_find(&all.tiers, tier))
            tree_insert(&all.tiers, tier++);
    }
    EACH_CONF_LINE (line, &import->conf, "PartitionName")
        import_partition(&all, line);
    free(tiers);
    free(sets);
}
