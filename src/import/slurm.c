/* slurm.c - the settings of slurm.conf that are for the whole cluster. */

#include "import/slurm.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/units.h"
#include "wire/filter_source.h"

#define FILTER_FILE "job_submit.lua"

enum {
    SLURM_BACKFILL_DEPTH = 500,
    MOST_BACKFILL_DEPTH = 1000
};

bool read_beside(struct slurm_import *import, const char *name, const char *heads,
                 struct conf_file *file, struct error *error)
{
    struct path path = path_in(import->directory.text, name);

    return !file_exists(path.text) || conf_file_read(import->site, path.text, heads, file, error);
}

void carry_number(struct old_site *site, struct old_setting *source, struct object_name object,
                  const char *attribute)
{
    int64_t number = conf_number(source, -1);

    if (number >= 0)
        carry(site, source, object, attribute, show_integer(number).text);
}

static void import_backfill(struct slurm_import *import)
{
    struct old_setting *type = conf_get(import->global, "SchedulerType");
    struct old_setting *depth = conf_flag(import->global, "SchedulerParameters", "bf_max_job_test");
    bool backfills = !conf_is(type, "sched/builtin");

    if (type && !conf_is(type, "sched/builtin,sched/backfill"))
        mark_not_carried(type,
                         "muster schedules by itself; choose a job_order and a backfill_depth");
    carry(
        import->site, type, THE_SERVER, "backfill_depth",
        show_integer(backfills * MIN(conf_number(depth, SLURM_BACKFILL_DEPTH), MOST_BACKFILL_DEPTH))
            .text);
    mark_carried(depth);
    carry_number(import->site, conf_flag(import->global, "SchedulerParameters", "max_switch_wait"),
                 THE_SERVER, "max_switch_wait");
}

static void import_priority(struct slurm_import *import)
{
    static const char *const weights[][2] = {
        {"PriorityWeightAge", "priority_weight_age"},
        {"PriorityWeightFairshare", "priority_weight_fairshare"},
        {"PriorityWeightJobSize", "priority_weight_size"},
        {"PriorityWeightPartition", "priority_weight_queue"},
        {"PriorityWeightQOS", "priority_weight_qos"}};
    struct old_site *site = import->site;
    struct old_setting *type = conf_get(import->global, "PriorityType");
    struct old_setting *small = conf_get(import->global, "PriorityFavorSmall");
    struct old_setting *half_life = conf_get(import->global, "PriorityDecayHalfLife");
    struct old_setting *max_age = conf_get(import->global, "PriorityMaxAge");
    bool is_multifactor = conf_is(type, "priority/multifactor");

    /* That type is the default since 23.11, and with no weights it is the same as the other. */
    ARRAY_EACH (weight, weights)
        is_multifactor |= !type && conf_get(import->global, (*weight)[0]);
    if (type && !conf_is(type, "priority/multifactor,priority/basic"))
        mark_not_carried(type, "muster has no plugins; choose a job_order");
    carry(site, type, THE_SERVER, "job_order", is_multifactor ? "multifactor" : "priority");
    for (size_t i = 0; !is_multifactor && i < import->global->count; i++)
        if (fnmatch("Priority!(Flags|UsageResetPeriod)", import->global->settings[i]->key,
                    FNM_CASEFOLD | FNM_EXTMATCH) == 0)
            mark_needless(import->global->settings[i],
                          "Slurm reads it only under priority/multifactor");
    if (!is_multifactor)
        return;
    ARRAY_EACH (weight, weights) {
        struct old_setting *given = conf_get(import->global, (*weight)[0]);

        carry(site, given, THE_SERVER, (*weight)[1], show_integer(conf_number(given, 0)).text);
    }
    if (small)
        carry(site, small, THE_SERVER, "priority_favor_small",
              conf_is(small, CONF_YES) ? "true" : "false");
    if (max_age)
        carry(site, max_age, THE_SERVER, "priority_max_age",
              show_duration(conf_seconds(max_age, 0)).text);
    if (half_life) {
        int64_t seconds = conf_seconds(half_life, 0);

        carry(site, half_life, THE_SERVER, "fairshare_half_life",
              show_duration(seconds ? seconds : MAX_DURATION_S).text);
    }
}

static void import_enforcement(struct slurm_import *import, bool has_accounts)
{
    struct old_setting *requirement = NULL;

    for (size_t i = 0; i < import->global->count; i++) {
        struct old_setting *flag = import->global->settings[i];

        if (!same_ignoring_case(flag->key, "AccountingStorageEnforce") ||
            !conf_is(flag, "associations,limits,qos,safe,all,1,2"))
            continue;
        import->enforces_limits |= conf_is(flag, "limits,safe,all,2");
        requirement = flag;
        if (has_accounts)
            mark_carried(flag);
        else
            mark_not_carried(
                flag, "the accounts are missing; give --accounts the output of sacctmgr dump");
    }
    if (requirement && has_accounts)
        carry(import->site, requirement, THE_SERVER, "require_account", "true");
}

static void import_preemption(struct slurm_import *import)
{
    struct old_setting *type = conf_get(import->global, "PreemptType");
    const char *mode = preempt_mode_in(import->global);

    if (!conf_is(type, "preempt/qos,preempt/partition_prio"))
        return;
    import->preempts_by_qos = conf_is(type, "preempt/qos");
    import->preempt_mode = mode ? mode : "off";
    mark_carried(type);
}

static void import_selection(struct slurm_import *import)
{
    struct old_site *site = import->site;
    struct old_setting *type = conf_get(import->global, "SelectType"), *memory = NULL;
    struct old_setting *spread = conf_flag(import->global, "SelectTypeParameters", "CR_LLN");
    bool is_linear = conf_is(type, "select/linear"), has_unit = false;

    EACH_ITEM (unit, "CR_CPU,CR_Core,CR_Socket")
        has_unit |= conf_flag(import->global, "SelectTypeParameters", unit.text) != NULL;
    EACH_ITEM (unit, "CR_Memory,CR_CPU_Memory,CR_Core_Memory,CR_Socket_Memory")
        memory = memory ? memory : conf_flag(import->global, "SelectTypeParameters", unit.text);
    if (!type)
        mark_not_carried(add_old_setting(site, "slurm.conf", 1, "SelectType", ""),
                         "it is not set, which before Slurm 23.11 gave each job whole nodes; if "
                         "that is so here, set server tasks_default.exclusive = true");
    if (is_linear)
        carry(site, type, THE_SERVER, "tasks_default.exclusive", "true");
    if (spread)
        carry(site, spread, THE_SERVER, "node_order", "spread");
    if (conf_get(import->global, "DefMemPerCPU,DefMemPerNode") &&
        conf_number(conf_get(import->global, "DefMemPerCPU,DefMemPerNode"), 0))
        return;
    /* Where Slurm counts memory, a job that names none gets all. Elsewhere it books none. */
    if (memory || (!has_unit && !is_linear && type))
        carry(site, conf_is(memory, "CR_Socket_Memory") ? NULL : memory, THE_SERVER,
              "tasks_default.all_mem", "true");
    else if (!is_linear)
        carry(site, NULL, THE_SERVER, "default_chunk.mem", "0");
}

static void import_licences(struct old_site *site, struct old_setting *licences)
{
    EACH_ITEM (licence, licences ? licences->value : "") {
        char *count = licence.text;
        const char *name = strsep(&count, ":*");
        char *attribute = format_string("resources_available.%s", name);

        import_countable(site, licences, name, "q");
        carry(site, licences, THE_SERVER, attribute, count ? count : "1");
        free(attribute);
    }
}

static void import_others(struct slurm_import *import)
{
    struct old_site *site = import->site;
    struct old_setting *no_root = conf_get(import->global, "DisableRootJobs");
    struct old_setting *mailer = conf_get(import->global, "MailProg");
    struct old_setting *greatest = conf_flag(import->global, "PriorityFlags", "MAX_TRES");

    carry(site, no_root, THE_SERVER, "root_jobs", conf_is(no_root, CONF_YES) ? "false" : "true");
    carry_number(site, conf_get(import->global, "SlurmdTimeout"), THE_SERVER, "node_fail_requeue");
    if (conf_is(mailer, "/bin/true,/usr/bin/true"))
        carry(site, mailer, THE_SERVER, "mailer", mailer->value);
    if (greatest)
        carry(site, greatest, THE_SERVER, "charge_combination", "max");
    import_licences(site, conf_get(import->global, "Licenses"));
}

static void import_node_config(struct slurm_import *import)
{
    static const char *const keys[][2] = {
        {"Prolog", "prologue"},
        {"Epilog", "epilogue"},
        {"PrologEpilogTimeout,PrologTimeout,EpilogTimeout", "script_timeout"},
        {"HealthCheckProgram", "health_check"},
        {"HealthCheckInterval", "health_interval"},
        {"RebootProgram", "reboot"},
        {"TmpFS", "scratch"},
        {"UnkillableStepTimeout", "unkillable_timeout"}};

    ARRAY_EACH (key, keys) {
        struct old_setting *setting = conf_get(import->global, (*key)[0]);

        if (setting && strpbrk(setting->value, "*?[ "))
            mark_not_carried(
                setting,
                "a node's %s is one program with no arguments; write a script that runs this",
                (*key)[1]);
        else if (setting && (*setting->value == '/' || conf_number(setting, 0) > 0))
            carry_to_nodes(import->site, setting, (*key)[1], setting->value);
        else
            mark_needless(setting, "it is switched off");
    }
    mark_not_carried(conf_get(import->global, "Prolog"),
                     "it becomes the nodes' prologue, whose status 1 fails the job; have it exit "
                     "with 2 where the job should run elsewhere");
}

/* A filter that fails refuses every job, so one that is sure to is stored switched off. */
static bool import_filter(struct slurm_import *import, struct error *error)
{
    struct old_setting *plugin = conf_flag(import->global, "JobSubmitPlugins", "lua");
    struct object_name filter = {MUSTER_FILTER, "job_submit"};
    struct path path = path_in(import->directory.text, FILTER_FILE);
    struct text lua = {0};

    if (!plugin || !file_exists(path.text)) {
        mark_not_carried(plugin, "there is no " FILTER_FILE " beside slurm.conf; put it there");
        return true;
    }

    bool ok = read_site_file(import->site, path.text, &lua, error);
    char *source = filter_source_encode(text_bytes(&lua));
    bool is_usable = true;

    EACH_ITEM (call, "io.open,io.popen,io.lines,os.execute,dofile(,loadfile(,require(,require "
                     "\",require ',require\"") {
        if (strstr(text_string(&lua), call.text)) {
            is_usable = false;
            mark_not_carried(plugin,
                             FILTER_FILE
                             " has %s, and a filter gets no files, programs or modules; it is "
                             "stored with enabled = false, so mend it and run muster filter try",
                             call.text);
        }
    }
    carry(import->site, plugin, filter, "source", source);
    carry(import->site, plugin, filter, "enabled", is_usable ? "true" : "false");
    free(source);
    text_free(&lua);
    return ok;
}

static bool import_all(struct slurm_import *import, const char *const *accounts,
                       struct error *error)
{
    struct conf_file cgroups = {0};

    import_backfill(import);
    import_priority(import);
    import_enforcement(import, *accounts);
    import_preemption(import);
    import_selection(import);
    import_job_defaults(import->site, import->global, THE_SERVER);
    import_others(import);
    import_node_config(import);
    import_nodes(import);
    import_partitions(import);

    bool ok = import_gres_conf(import, error) && import_topology_conf(import, error) &&
              read_beside(import, "cgroup.conf", "", &cgroups, error) &&
              import_filter(import, error);

    for (; ok && *accounts; accounts++)
        ok = import_accounts(import, *accounts, error);
    conf_file_free(&cgroups);
    return ok;
}

bool import_slurm(struct old_site *site, const char *slurm_conf, const char *const *accounts,
                  struct error *error)
{
    struct slurm_import import = {site, directory_of(slurm_conf), .global = &import.conf.global,
                                  .nodes = TREE(struct imported_node, link, by_name)};
    bool ok =
        conf_file_read(site, slurm_conf, "NodeName,PartitionName,NodeSet,DownNodes,FrontendName",
                       &import.conf, error) &&
        (site->setting_count ||
         fail(error, "%s has no settings; name the site's slurm.conf", slurm_conf)) &&
        import_all(&import, accounts, error);

    if (ok) {
        drop_first_queue(site);
        judge_the_rest(site, slurm_rules);
    }
    for (struct imported_node *node; (node = tree_unravel(&import.nodes)); free(node)) {
        free((char *)node->name);
        text_free(&node->listed_gpus);
    }
    conf_file_free(&import.conf);
    return ok;
}
