/* pbs_scheduler.c - sched_config, whose lines are OPTION: VALUE [prime | non_prime | all]. */

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "import/pbs.h"

enum {
    EXPRESS_PRIORITY = 150 /* a queue's, unless preempt_queue_prio says otherwise */
};

/* What an option with that value comes to. A later row for an attribute overrides an earlier one.
 */
static const struct sched_option {
    const char *key, *values, *attribute, *word;
} sched_options[] = {
    {"job_sort_key", "job_priority high", "job_order", "priority"},
    {"fair_share", "true,yes,on,1", "job_order", "fairshare"},
    {"smp_cluster_dist", "round_robin,lowest_load", "node_order", "spread"},
    {"node_sort_key", "ncpus high,ncpus high total", "node_order", "largest"},
    {"node_sort_key", "ncpus high unused,ncpus low assigned", "node_order", "spread"},
    {"node_sort_key", "ncpus low unused,ncpus high assigned", "node_order", "pack"},
};

struct sched_reader {
    struct pbs_import *import;
    struct old_setting *chosen[COUNT(sched_options)];
    struct old_setting *preempts;
};

static bool take_line(void *context, char *line, const char *path, size_t number,
                      struct error *error)
{
    struct sched_reader *reader = context;
    const char *key = trim(strsep(&line, ":"));

    if (!line || !find_unquoted(line = trim(line), ""))
        return fail(
            error,
            "it is not OPTION: VALUE, with its quotes closed; give the scheduler's sched_config");

    char *value = unquote(cut_unquoted(&line, " \t"));
    struct old_setting *setting = add_old_setting(reader->import->site, path, number, key, value);

    if (line && strncasecmp(trim(line), "non_prime", strlen("non_prime")) == 0) {
        if (!judge_by_rules(setting, pbs_rules))
            mark_not_carried(setting,
                             "muster has one policy by day and night, which is that of prime time");
        return true;
    }
    for (size_t i = 0; i < COUNT(sched_options); i++)
        if (same_ignoring_case(key, sched_options[i].key) &&
            list_names(sched_options[i].values, "", value))
            reader->chosen[i] = setting;
    if (same_ignoring_case(key, "preemptive_sched") && list_names("true,yes,on,1", "", value))
        reader->preempts = setting;
    else if (same_ignoring_case(key, "fairshare_decay_time"))
        carry(reader->import->site, setting, THE_SERVER, "fairshare_half_life", value);
    else if (same_ignoring_case(key, "preempt_queue_prio"))
        reader->import->express_priority = setting;
    else if (same_ignoring_case(key, "preempt_order"))
        reader->import->preempt_order = setting;
    return true;
}

/* The jobs of an express queue preempt those of all others. */
static void import_preemption(struct pbs_import *import, struct old_setting *preempts)
{
    int64_t express = import->express_priority ? strtoll(import->express_priority->value, NULL, 10)
                                               : EXPRESS_PRIORITY;
    const char *order = import->preempt_order ? import->preempt_order->value : "SCR";
    bool has_express = false;

    for (size_t i = 0; preempts && i < import->queue_count; i++)
        has_express |= import->queues[i].priority >= express;
    for (size_t i = 0; has_express && i < import->queue_count; i++)
        if (import->queues[i].priority < express && !import->queues[i].routes)
            carry(import->site, preempts,
                  (struct object_name){MUSTER_QUEUE, import->queues[i].name}, "preempt",
                  *order == 'S' ? "suspend" : "requeue");

    struct old_setting *settings[] = {preempts, import->express_priority, import->preempt_order};

    ARRAY_EACH (setting, settings) {
        mark_needless(*setting, "no queue is an express queue that preempts");
        if (has_express)
            mark_carried(*setting);
    }
}

static void choose(const struct sched_reader *reader, const char *attribute, const char *word)
{
    for (size_t i = 0; i < COUNT(sched_options); i++) {
        if (reader->chosen[i] && same(sched_options[i].attribute, attribute)) {
            word = sched_options[i].word;
            mark_carried(reader->chosen[i]);
        }
    }
    carry(reader->import->site, NULL, THE_SERVER, attribute, word);
}

bool import_sched_config(struct pbs_import *import, const char *path, struct error *error)
{
    struct sched_reader reader = {import};
    bool ok = read_pbs_lines(import->site, path, take_line, &reader, error);

    choose(&reader, "job_order", "fifo");
    choose(&reader, "node_order", "name");
    import_preemption(import, reader.preempts);
    return ok;
}
