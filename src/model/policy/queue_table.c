/* queue_table.c - the attributes of a queue. */
#include "base/alloc.h"
#include "base/hostlist.h"
#include "model/attributes/attribute.h"
#include "model/policy/choices.h"
#include "model/policy/tables.h"
#include <stdlib.h>

#define FIELD(name) .offset = offsetof(QueueRecord, name)

static const int64_t *counts(const struct subject *subject)
{
    const QueueRecord *record = subject->record;

    return state_queue(subject->state, record->name)->jobs;
}

SHOW(show_total)
{
    show_total_jobs(object, row, counts(subject));
}

SHOW(show_counts)
{
    show_state_count(object, row, counts(subject));
}

SET(set_nodes)
{
    QueueRecord *queue = edit->record;
    struct text names = {0};
    struct error error;

    if (*edit->text && !hostlist_expand(edit->text, &names, &error)) {
        text_free(&names);
        return refuse(STATUS__BAD_VALUE, "%s: %s", row->name, error.text);
    }
    text_free(&names);
    if (edit->operation <= SETTING__OPERATION__UNSET)
        return set_field(row, edit);

    char *list =
        hostlist_change(queue->nodes, edit->text, edit->operation == SETTING__OPERATION__ADD);
    struct outcome outcome =
        *list ? set_nodes(row, &(struct edit){edit->state, queue, .text = list})
              : refuse(STATUS__BAD_VALUE, "it would list no node; unset %s, or stop the queue",
                       row->name);

    free(list);
    return outcome;
}

/* clang-format off */
static const struct attribute rows[] = {
    {"queue_type", TYPE__TEXT, BY_MANAGER, "Execution runs its jobs, and Route passes them on.",
     FIELD(type), "Execution", .choices = queue_type_words},
    {"Priority", TYPE__INTEGER, BY_OPERATOR, "Jobs of a queue with a higher one come first.",
     FIELD(priority), .min = -1024, .max = 1023, .optional = true},
    {"total_jobs", TYPE__INTEGER, BY_NOBODY, "Unfinished jobs.",
     .show = show_total},
    {"state_count", TYPE__TEXT, BY_NOBODY, "Unfinished jobs, by state.",
     .show = show_counts},
    {"kill_delay", TYPE__INTEGER, BY_MANAGER,
     "Seconds from SIGTERM to SIGKILL when a job is deleted or passes its walltime.",
     FIELD(kill_delay_s), "10", 0, 86400},
    {"route_destinations", TYPE__LIST, BY_MANAGER,
     "The queues that a routing queue offers a job to, in order.",
     FIELD(destinations)},
    {"from_route_only", TYPE__BOOLEAN, BY_MANAGER, "Whether it takes jobs only by way of a route.",
     FIELD(from_route_only), .optional = true},
    {"limitset", TYPE__LIST, BY_MANAGER, "The limit sets that count its jobs.",
     FIELD(limitsets)},
    {"nodes", TYPE__TEXT, BY_MANAGER,
     "Host lists, features or ALL: its jobs run on those nodes, which other queues may use too.",
     FIELD(nodes), .set = set_nodes, .since = 2},
    {"acl_accounts", TYPE__LIST, BY_MANAGER, "The accounts that may use it, each with all beneath it. One after - is kept out.",
     FIELD(accounts), .since = 2},
    {"acl_qos", TYPE__LIST, BY_MANAGER, "The same for QOS.", FIELD(allowed_qos), .since = 2},
    {"qos", TYPE__TEXT, BY_MANAGER, "A QOS whose limits and budget hold for the jobs that come into it, beside their own's.",
     FIELD(qos), .since = 2},
    {"priority_factor", TYPE__INTEGER, BY_OPERATOR, "Its part in multifactor priority, as against the highest queue's. Unset, 1.",
     FIELD(priority_factor), .min = 1, .max = 65533, .optional = true, .since = 2},
    {"preempt", TYPE__TEXT, BY_MANAGER,
     "suspend or requeue: what happens to its jobs when others need their room.",
     FIELD(preempt), .choices = preempt_mode_words},
    {"provision", TYPE__TEXT, BY_MANAGER,
     "Makes it elastic: regular orders one node at a time, and fast all that are needed at once.",
     FIELD(provision), .choices = provision_mode_words},
    {"reclaimable", TYPE__BOOLEAN, BY_MANAGER,
     "Whether the provider may take its nodes back. Their jobs are then requeued at once.",
     FIELD(reclaimable), .optional = true},
    {"provision_failure", TYPE__TEXT, BY_NOBODY, "Why the last node that it ordered did not come.",
     FIELD(provision_failure)},
    {"enabled", TYPE__BOOLEAN, BY_OPERATOR, "Whether the queue takes new jobs.",
     FIELD(enabled), "false"},
    {"started", TYPE__BOOLEAN, BY_OPERATOR, "Whether its jobs, or those it routed, may start.",
     FIELD(started), "false"},
};
/* clang-format on */

const struct table queue_table = {
    KIND__QUEUE, "queue", rows, COUNT(rows), offsetof(QueueRecord, policy), &policy_table};
