/* policy_table.c - the attributes that several of the server, queues, limit sets, accounts and QOS
 * have in common. */
#include "base/alloc.h"
#include "model/attributes/resource_list.h"
#include "model/policy/budget.h"
#include "model/policy/limit_setting.h"
#include "model/policy/queue.h"
#include "model/policy/tables.h"
#include "model/resources/needs.h"
#include "model/state/format.h"
#include <string.h>

#define FIELD(name) .offset = offsetof(Policy, name)
#define ON_SERVER .kinds = 1U << KIND__SERVER
#define ON_QUEUES_TOO ON_SERVER | 1U << KIND__QUEUE
#define ON_ALL ON_QUEUES_TOO | 1U << KIND__LIMITSET
#define PAYERS (1U << KIND__ACCOUNT | 1U << KIND__ASSOCIATION | 1U << KIND__QOS)
#define BUDGET(unit) .variant = (unit), .set = set_budget, .show = show_budget, .kinds = PAYERS

#define FOR_TASKS .optional = true, .since = 2, ON_QUEUES_TOO
#define CARRIED(name)                                                                              \
    FIELD(name), .max = MAX_CARRIED_S, .optional = true, .since = 2, .kinds = PAYERS
#define OF_SITE (LEVEL(OF_NODE) | LEVEL(OF_CLUSTER) | LEVEL(OF_EITHER))
#define BOUNDED (OF_SITE | LEVEL(OF_JOB) | LEVEL(COUNTED) | NUMBERS_ONLY)

/* A default select or place that made no sense would turn every job away. */
SET(set_default)
{
    struct outcome outcome = set_listed_resource(row, edit);
    QueueRecord record = QUEUE_RECORD__INIT;
    JobRecord *job = new_job_record();

    record.policy = edit->record;
    if (!refused(&outcome))
        outcome = needs_compile(edit->state, job, &(struct queue){"", &record});
    wire_free(job);
    return outcome;
}

SET(set_rate)
{
    struct error error;
    int64_t rate;

    if (edit->operation == SETTING__OPERATION__SET && !parse_decimal(edit->text, &rate, &error))
        return refuse(STATUS__BAD_VALUE, "%s: %s", row->name, error.text);
    return set_field(row, edit);
}

SET(set_job_order)
{
    const char *of_format1[MULTIFACTOR + 1] = {NULL};
    struct attribute narrower = *row;

    memcpy(of_format1, job_order_words, MULTIFACTOR * sizeof *of_format1);
    narrower.choices = of_format1;
    return set_field(format_has(edit->state, 2) ? row : &narrower, edit);
}

SET(set_weight)
{
    Policy *policy = edit->record;
    struct resource resource;
    struct outcome outcome = resource_find(edit->state, edit->member, &resource);
    Amount *weight;

    if (refused(&outcome))
        return outcome;
    if (!resource.consumable || edit->operation > SETTING__OPERATION__UNSET)
        return refuse(
            STATUS__BAD_VALUE,
            "a weight is set with =, for ncpus, mem, ngpus or a consumable of the site's");
    if (edit->operation == SETTING__OPERATION__UNSET) {
        amounts_remove(AMOUNTS_OF(policy, charge_weights), resource.name);
        return outcome;
    }
    outcome = amount_parse(&(struct resource){resource.name, TYPE__DECIMAL, .slot = resource.slot},
                           edit->text, &weight);
    if (!refused(&outcome))
        amounts_put(AMOUNTS_OF(policy, charge_weights), weight);
    return outcome;
}

/* clang-format off */
static const struct attribute rows[] = {
    {"acl_user_enable", TYPE__BOOLEAN, BY_MANAGER, "Whether acl_users is in force.",
     FIELD(users_enabled), .optional = true, ON_QUEUES_TOO | 1U << KIND__QOS},
    {"acl_users", TYPE__LIST, BY_MANAGER,
     "Who may submit: USER, USER@HOST or *. One after - is kept out.",
     FIELD(users), ON_QUEUES_TOO | 1U << KIND__QOS},
    {"acl_group_enable", TYPE__BOOLEAN, BY_MANAGER, "Whether acl_groups is in force.",
     FIELD(groups_enabled), .optional = true, ON_QUEUES_TOO | 1U << KIND__QOS},
    {"acl_groups", TYPE__LIST, BY_MANAGER,
     "The groups whose members may submit, or *. One after - is kept out.",
     FIELD(groups), ON_QUEUES_TOO | 1U << KIND__QOS},
    {"resources_min.*", TYPE__TEXT, BY_OPERATOR, "The least that a job may ask for in all.",
     RESOURCE_LIST(Policy, minimum, BOUNDED), ON_QUEUES_TOO | 1U << KIND__QOS},
    {"resources_max.*", TYPE__TEXT, BY_OPERATOR,
     "The most that a job may ask for in all. That of walltime and cput is also their default.",
     RESOURCE_LIST(Policy, maximum, BOUNDED), ON_QUEUES_TOO | PAYERS},
    {"resources_default.*", TYPE__TEXT, BY_OPERATOR,
     "What a job gets that does not say. That of a resource of nodes is for each chunk.",
     .offset = offsetof(Policy, defaults), .variant = OF_SITE | LEVEL(OF_JOB) | LEVEL(OF_CHUNK),
     .set = set_default, .show = show_resource_list, ON_QUEUES_TOO},
    {"default_chunk.*", TYPE__TEXT, BY_OPERATOR,
     "What a chunk gets that does not say. Unset everywhere, ncpus is 1 and mem 1000mb.",
     RESOURCE_LIST(Policy, default_chunk, LEVEL(OF_NODE) | LEVEL(OF_EITHER) | LEVEL(OF_CHUNK)),
     ON_QUEUES_TOO},
    {"tasks_default.exclusive", TYPE__BOOLEAN, BY_OPERATOR, "Whether every job of tasks has its nodes to itself.",
     FIELD(tasks_are_exclusive), FOR_TASKS},
    {"tasks_default.all_mem", TYPE__BOOLEAN, BY_OPERATOR, "Whether one that names no memory gets all that its nodes have, unless a default_chunk of its queue says how much.",
     FIELD(tasks_get_all_mem), FOR_TASKS},
    {"tasks_default.mem_per_gpu", TYPE__SIZE, BY_OPERATOR, "What one with GPUs gets that names no memory.",
     FIELD(default_mem_bytes_per_gpu), FOR_TASKS},
    {"tasks_default.cpus_per_gpu", TYPE__INTEGER, BY_OPERATOR, "What one with GPUs gets that names no CPUs.",
     FIELD(default_cpus_per_gpu), .max = MAX_CPUS, FOR_TASKS},
    {"tasks_max.mem_per_cpu", TYPE__SIZE, BY_OPERATOR, "One that asks for more memory gets more CPUs with it.",
     FIELD(max_mem_bytes_per_cpu), FOR_TASKS},
    {"tasks_max.mem_per_node", TYPE__SIZE, BY_OPERATOR, "One that asks for more is refused.",
     FIELD(max_mem_bytes_per_node), FOR_TASKS},
    {"max_run", TYPE__LIST, BY_OPERATOR, "Limits on running jobs.",
     LIMITS(RUN), ON_ALL | PAYERS},
    {"max_run_res.*", TYPE__LIST, BY_OPERATOR,
     "Limits on what running jobs hold of a consumable resource; nodect is distinct nodes.",
     LIMITS(RUN), ON_ALL | PAYERS},
    {"max_run_soft", TYPE__LIST, BY_OPERATOR, "Running jobs above these limits can be preempted.",
     LIMITS(RUN_SOFT), ON_ALL},
    {"max_run_res_soft.*", TYPE__LIST, BY_OPERATOR, "The same, for what running jobs hold.",
     LIMITS(RUN_SOFT), ON_ALL},
    {"max_queued", TYPE__LIST, BY_OPERATOR, "Limits on unfinished jobs; more are refused.",
     LIMITS(QUEUED), ON_ALL | PAYERS},
    {"queued_jobs_threshold", TYPE__LIST, BY_OPERATOR,
     "Limits on jobs that are queued or held; more are refused.",
     LIMITS(WAITING), ON_ALL},
    {"node_order", TYPE__TEXT, BY_OPERATOR,
     "Which nodes a job gets: pack (best fit), spread (least loaded), name or largest.",
     FIELD(node_order), "pack", .choices = node_order_words, ON_QUEUES_TOO},
    {"job_order", TYPE__TEXT, BY_OPERATOR,
     "Which job is next, after queue priority: priority, fifo, fairshare, small_first or multifactor.",
     FIELD(job_order), "priority", .choices = job_order_words, .set = set_job_order, ON_QUEUES_TOO},
    {"fairshare_shares", TYPE__LIST, BY_OPERATOR,
     "The shares of groups, and of users within them, written as limits are. Unset, each has 1.",
     LIMITS(SHARES), ON_SERVER},
    {"charge_policy", TYPE__TEXT, BY_MANAGER,
     "core_seconds, or core_hours to round those up to whole hours, at least one.",
     FIELD(charge_policy), "core_seconds", .choices = charge_policy_words, ON_QUEUES_TOO},
    {"charge_rate", TYPE__TEXT, BY_MANAGER, "What the charge is multiplied by, such as 0.25.",
     FIELD(charge_rate), "1", .set = set_rate, ON_QUEUES_TOO},
    {"charge_min_walltime", TYPE__DURATION, BY_MANAGER, "Every core is charged at least this long.",
     FIELD(charge_min_walltime_s), .optional = true, ON_QUEUES_TOO},
    {"charge_weight.*", TYPE__TEXT, BY_MANAGER,
     "What one of that resource, or a GiB of it, is billed as. With none set, ncpus is 1; with any, what is not set is 0.",
     FIELD(charge_weights), .set = set_weight, .show = show_resource_list, .since = 2, ON_QUEUES_TOO},
    {"charge_combination", TYPE__TEXT, BY_MANAGER, "Whether a job is billed the sum of those, or the max of those of nodes. Unset, sum.",
     FIELD(charge_combination), .choices = charge_combination_words, .since = 2, ON_QUEUES_TOO},

    {"budget_core_hours", TYPE__TEXT, BY_OPERATOR, "The CPUs times hours that its jobs may hold in a period.", BUDGET(CORE_HOURS)},
    {"budget_gpu_hours", TYPE__TEXT, BY_OPERATOR, "The same for GPUs.", BUDGET(GPU_HOURS)},
    {"budget_billing_hours", TYPE__TEXT, BY_OPERATOR, "The same for their charges.", BUDGET(BILLING_HOURS)},
    {"budget_period", TYPE__TEXT, BY_OPERATOR,
     "When they renew: each day, week, month, quarter or year, or after a time like 720:00:00. Unset, never.",
     FIELD(budget_period), .max = 32, .set = set_budget_period, .kinds = PAYERS},
    {"budget_start", TYPE__TIME, BY_OPERATOR,
     "When the first period begins, as a date in UTC. Unset, periods follow the calendar. A new period counts from 0.",
     FIELD(budget_start_ms), .optional = true, .set = set_budget_date, .kinds = PAYERS},
    {"budget_end", TYPE__TIME, BY_OPERATOR, "From then on, nothing is left.",
     FIELD(budget_end_ms), .optional = true, .set = set_budget_date, .kinds = PAYERS},

    {"provision_command", TYPE__TEXT, BY_MANAGER,
     "What the leader runs to get and return the nodes of elastic queues. Every user can read it.",
     FIELD(provision_command), .max = 4000, ON_QUEUES_TOO},
    {"provision_node.*", TYPE__TEXT, BY_MANAGER,
     "What a node that is ordered has. Unset, ncpus is 8, and mem 4gb to a CPU.",
     RESOURCE_LIST(Policy, provision_node, LEVEL(OF_NODE) | LEVEL(OF_EITHER)), ON_QUEUES_TOO},
    {"provision_max_nodes", TYPE__INTEGER, BY_MANAGER, "The most nodes that one queue leases.",
     FIELD(provision_max_nodes), "10", 1, 10000, .optional = true, ON_QUEUES_TOO},
    {"provision_idle_time", TYPE__DURATION, BY_MANAGER, "A node idle for this long is returned.",
     FIELD(provision_idle_s), "00:05:00", .min = 1, .optional = true, ON_QUEUES_TOO},
    {"provision_timeout", TYPE__DURATION, BY_MANAGER,
     "How long a call of provision_command may take, and then the node to come up.",
     FIELD(provision_timeout_s), "00:10:00", .min = 1, .optional = true, ON_QUEUES_TOO},
    {"carried_usage", TYPE__INTEGER, BY_MANAGER, "Of an association: the billing-seconds that another scheduler has counted for its fair share. What this rises by is added to its usage.",
     CARRIED(carried_usage_s)},
    {"carried_core_seconds", TYPE__INTEGER, BY_MANAGER, "What this rises by is added to what it has spent of its budget. It is not passed up the tree.",
     CARRIED(carried_core_s)},
    {"carried_gpu_seconds", TYPE__INTEGER, BY_MANAGER, "The same for GPUs.", CARRIED(carried_gpu_s)},
    {"carried_billing_seconds", TYPE__INTEGER, BY_MANAGER, "The same for charges.", CARRIED(carried_billing_s)},
};
/* clang-format on */

const struct table policy_table = {.rows = rows, .count = COUNT(rows)};

const struct table limitset_table = {
    KIND__LIMITSET, "limitset", .policy_offset = offsetof(LimitSetRecord, policy), &policy_table};
