/* server_table.c - the attributes of the cluster as a whole. */
#include "base/alloc.h"
#include "base/version.h"
#include "model/accounts/tally.h"
#include "model/attributes/resource_list.h"
#include "model/policy/choices.h"
#include "model/policy/tables.h"
#include "wire/object.h"
#include <sys/param.h>

#define FIELD(name) .offset = offsetof(ServerRecord, name)
#define WEIGHT(name, initial) FIELD(name), initial, 0, UINT32_MAX, .since = 2

SHOW(show_state)
{
    object_add_text(object, row->name, subject->state->server->scheduling ? "Active" : "Idle");
}

SHOW(show_total)
{
    show_total_jobs(object, row, subject->state->job_counts);
}

SHOW(show_counts)
{
    show_state_count(object, row, subject->state->job_counts);
}

SHOW(show_assigned)
{
    TREE_EACH (const struct definition, definition, &subject->state->definitions) {
        struct resource resource = resource_defined_by(definition->record);

        if (resource.consumable && resource.level == OF_CLUSTER)
            show_slot(object, row, subject->state, resource.slot,
                      subject->state->used.of[resource.slot]);
    }
}

SHOW(show_cpus)
{
    int64_t ncpus = subject->state->common_cpus;

    TREE_EACH (const struct queue, queue, &subject->state->queues)
        ncpus += queue->node_cpus;
    show_number(object, row, ncpus);
}

SHOW(show_cpus_in_use)
{
    int64_t ncpus = 0;

    TREE_EACH (const struct queue, queue, &subject->state->queues) {
        const struct tally *all = tree_find(&queue->tallies, &(const char *){ALL_PARTIES});

        ncpus += all ? all->held.of[NCPUS] : 0;
    }
    show_number(object, row, ncpus);
}

SHOW(show_version)
{
    (void)subject;
    object_add_text(object, row->name, MUSTER_VERSION);
}

SET(set_next_job_id)
{
    ServerRecord *server = edit->record;
    struct error error = {"it is set with ="};
    int64_t id = 0;

    if (edit->operation != SETTING__OPERATION__SET ||
        !parse_integer(edit->text, 1, UINT32_MAX, &id, &error))
        return refuse(STATUS__BAD_VALUE, "%s: %s", row->name, error.text);
    server->last_job_id = MAX(server->last_job_id, (uint64_t)id - 1);
    return done();
}

/* It is no policy, so `print server` leaves it out. */
SHOW(show_next_job_id)
{
    show_number(object, row, (int64_t)((const ServerRecord *)subject->record)->last_job_id + 1)
        ->setting = false;
}

/* clang-format off */
static const struct attribute rows[] = {
    {"server_state", TYPE__TEXT, BY_NOBODY, "Active, or Idle while scheduling is off.",
     .show = show_state},
    {"scheduling", TYPE__BOOLEAN, BY_OPERATOR, "Whether any job may start.",
     FIELD(scheduling), "true"},
    {"total_jobs", TYPE__INTEGER, BY_NOBODY, "Unfinished jobs.",
     .show = show_total},
    {"state_count", TYPE__TEXT, BY_NOBODY, "Unfinished jobs, by state.",
     .show = show_counts},
    {"total_ncpus", TYPE__INTEGER, BY_NOBODY, "The CPUs of all nodes, in service or not.",
     .show = show_cpus},
    {"assigned_ncpus", TYPE__INTEGER, BY_NOBODY, "The CPUs that jobs hold.",
     .show = show_cpus_in_use},
    {"managers", TYPE__LIST, BY_MANAGER,
     "Who may set policy and change any job, besides root: USER or USER@HOST, with * in HOST.",
     FIELD(managers)},
    {"operators", TYPE__LIST, BY_MANAGER,
     "Who may change any job, and set what this page marks as an operator's. Written as managers.",
     FIELD(operators)},
    {"default_queue", TYPE__TEXT, BY_MANAGER, "Where a job goes that names no queue.",
     FIELD(default_queue)},
    {"resources_available.*", TYPE__TEXT, BY_OPERATOR,
     "What the cluster has of a resource that is not of nodes, such as licences. Unset is plenty.",
     RESOURCE_LIST(ServerRecord, available, LEVEL(OF_CLUSTER) | LEVEL(OF_EITHER))},
    {"resources_assigned.*", TYPE__TEXT, BY_NOBODY, "What jobs hold of those that are consumable.",
     .show = show_assigned},
    {"backfill_depth", TYPE__INTEGER, BY_OPERATOR,
     "How many waiting jobs get a reservation. 0 is strict order, with no backfill.",
     FIELD(backfill_depth), "1", 0, 1000},
    {"backfill_order", TYPE__TEXT, BY_OPERATOR,
     "In which order jobs are tried for backfill: queue, or shortest walltime first.",
     FIELD(backfill_order), "queue", .choices = backfill_order_words},
    {"fairshare_half_life", TYPE__DURATION, BY_OPERATOR, "How often past usage is halved.",
     FIELD(half_life_s), "168:00:00", .min = 1},
    {"sched_trigger", TYPE__TEXT, BY_OPERATOR,
     "event starts a job as soon as it can run, and cycle only at the next two intervals.",
     FIELD(sched_trigger), "event", .choices = sched_trigger_words},
    {"scheduler_iteration", TYPE__INTEGER, BY_OPERATOR,
     "Seconds between cycles, or with events between passes while nothing changes.",
     FIELD(scheduler_iteration_s), "600", 1, 86400},
    {"backfill_interval", TYPE__INTEGER, BY_OPERATOR, "With cycles, seconds between backfills.",
     FIELD(backfill_interval_s), "30", 1, 86400},
    {"root_jobs", TYPE__BOOLEAN, BY_MANAGER, "Whether root may submit jobs.",
     FIELD(root_jobs), "false"},
    {"max_user_priority", TYPE__INTEGER, BY_MANAGER,
     "The highest Priority that an owner may give a job; operators may give any. An upgraded "
     "cluster starts with 1023.",
     FIELD(max_user_priority), "0", 0, 1023, .since = 2, .upgraded = "1023"},
    {"resv_enable", TYPE__BOOLEAN, BY_MANAGER, "Whether any user may make reservations. Time that goes unused costs them nothing.",
     FIELD(users_may_reserve), "false", .since = 2},
    {"reservations_made", TYPE__INTEGER, BY_NOBODY, "How many there have been.",
     FIELD(last_reservation), .optional = true, .since = 2},
    {"next_job_id", TYPE__INTEGER, BY_MANAGER, "Set it to skip the ids below, such as those of an earlier scheduler. It never goes back.",
     .set = set_next_job_id, .show = show_next_job_id, .since = 2},
    {"max_switch_wait", TYPE__DURATION, BY_OPERATOR, "The longest that a job waits for the switches that it has asked for.",
     FIELD(max_switch_wait_s), "300", .since = 2},
    {"require_account", TYPE__BOOLEAN, BY_MANAGER, "Whether a job must be of an account that its owner is in.",
     FIELD(requires_account), "false", .since = 2},
    {"priority_weight_age", TYPE__INTEGER, BY_OPERATOR,
     "This and the next four are what each factor, from 0 to 1, counts for under job_order multifactor.", WEIGHT(age_weight, "1000")},
    {"priority_weight_fairshare", TYPE__INTEGER, BY_OPERATOR, "Of its owner's rank in the tree of accounts.", WEIGHT(fair_share_weight, "10000")},
    {"priority_weight_size", TYPE__INTEGER, BY_OPERATOR, "Of its part of all nodes and CPUs.", WEIGHT(size_weight, "0")},
    {"priority_weight_queue", TYPE__INTEGER, BY_OPERATOR, "Of its queue's priority_factor.", WEIGHT(queue_weight, "1000")},
    {"priority_weight_qos", TYPE__INTEGER, BY_OPERATOR, "Of its QOS's priority.", WEIGHT(qos_weight, "10000")},
    {"priority_max_age", TYPE__DURATION, BY_OPERATOR, "The wait at which the factor of age is 1.",
     FIELD(max_age_s), "168:00:00", .min = 1, .since = 2},
    {"priority_favor_small", TYPE__BOOLEAN, BY_OPERATOR, "Whether the factor of size is highest for the smallest jobs.",
     FIELD(favors_small), "false", .since = 2},
    {"charge_lost_attempts", TYPE__BOOLEAN, BY_MANAGER, "Whether an attempt costs that a failed node or an operator has cut short.",
     FIELD(charges_lost_attempts), "false", .since = 2},
    {"charge_preempted_attempts", TYPE__BOOLEAN, BY_MANAGER, "The same for one that was preempted.",
     FIELD(charges_preempted_attempts), "false", .since = 2},
    {"node_down_after", TYPE__INTEGER, BY_MANAGER,
     "Seconds of silence after which a node is down.",
     FIELD(node_down_after_s), "20", 1, 86400},
    {"node_fail_requeue", TYPE__INTEGER, BY_MANAGER,
     "Seconds that a node is down before its jobs are requeued, or ended if they are not "
     "rerunnable. 0 is never, and a negative number is at once.",
     FIELD(node_fail_requeue_s), "310", -INT32_MAX, INT32_MAX},
    {"job_history_enable", TYPE__BOOLEAN, BY_MANAGER, "Whether finished jobs are kept.",
     FIELD(history_enabled), "true"},
    {"job_history_duration", TYPE__DURATION, BY_MANAGER, "How long finished jobs are kept.",
     FIELD(history_s), "336:00:00"},
    {"job_record_duration", TYPE__DURATION, BY_MANAGER,
     "How long the compact record of each attempt is kept for sacct, if that is longer.",
     FIELD(record_lifetime_s), "43800:00:00", .since = 2},
    {"request_id_duration", TYPE__DURATION, BY_MANAGER,
     "How long the answer to a change is remembered. No MUSTER_TIMEOUT may be longer.",
     FIELD(receipt_lifetime_s), "24:00:00", 60},
    {"mailer", TYPE__TEXT, BY_MANAGER, "What the leader runs to send jobs' mail, as it would sendmail.",
     FIELD(mailer), "sendmail", .max = 4000},
    {"mail_from", TYPE__TEXT, BY_MANAGER, "Whom that mail is from.",
     FIELD(mail_from), "adm", .max = MAX_USER_LENGTH},
    {"election_timeout_ms", TYPE__INTEGER, BY_MANAGER,
     "A silent leader is replaced after between one and two times this.",
     FIELD(election_timeout_ms), "450", 100, 60000},
    {"checkpoint_entries", TYPE__INTEGER, BY_MANAGER,
     "Log entries between checkpoints, and how many are kept behind the last one.",
     FIELD(checkpoint_entries), "1024", 1, 100000},
    {"fence_command", TYPE__TEXT, BY_MANAGER,
     "What a head of a bare pair runs, with the other's name, to make sure that it is off. If that "
     "succeeds, it takes over. Every user can read this, so keep passwords in a script.",
     FIELD(fence_command), .max = 4000},
    {"fence_delay", TYPE__INTEGER, BY_MANAGER,
     "Seconds that a follower waits longer than a leader before it fences, so that when their "
     "cable is cut only one of them does.",
     FIELD(fence_delay_s), "5", 0, 3600},
    {"format_version", TYPE__INTEGER, BY_NOBODY,
     "The commands and records in use. It rises by itself when every head supports a later one.",
     FIELD(version)},
    {"pbs_version", TYPE__TEXT, BY_NOBODY, "The leader's version of muster.",
     .show = show_version},
};
/* clang-format on */

const struct table server_table = {
    KIND__SERVER, "server", rows, COUNT(rows), offsetof(ServerRecord, policy), &policy_table};
