/* queue_table.c - the attributes of a queue. */
#include "base/alloc.h"
#include "model/attribute.h"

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

/* clang-format off */
static const struct attribute rows[] = {
    {"queue_type", TYPE__TEXT, BY_MANAGER, "What the queue does with its jobs.",
     FIELD(type), "Execution", .choices = "Execution"},
    {"Priority", TYPE__INTEGER, BY_MANAGER, "Jobs of a queue with a higher one come first.",
     FIELD(priority), .min = -1024, .max = 1023, .optional = true},
    {"total_jobs", TYPE__INTEGER, BY_NOBODY, "Unfinished jobs.",
     .show = show_total},
    {"state_count", TYPE__TEXT, BY_NOBODY, "Unfinished jobs, by state.",
     .show = show_counts},
    {"kill_delay", TYPE__INTEGER, BY_MANAGER,
     "Seconds from SIGTERM to SIGKILL when a job is deleted or passes its walltime.",
     FIELD(kill_delay_s), "10", 0, 86400},
    {"enabled", TYPE__BOOLEAN, BY_MANAGER, "Whether the queue takes new jobs.",
     FIELD(enabled), "false"},
    {"started", TYPE__BOOLEAN, BY_MANAGER, "Whether its jobs may start.",
     FIELD(started), "false"},
};
/* clang-format on */

const struct table queue_table = {KIND__QUEUE, "queue", rows, COUNT(rows)};
