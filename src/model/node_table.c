/* node_table.c - the attributes of a node. */
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "model/attribute.h"
#include "model/job.h"
#include "model/node.h"
#include "wire/object.h"

#define FIELD(name) .offset = offsetof(NodeRecord, name)

static const struct node *node_of(const struct subject *subject)
{
    return state_node(subject->state, ((const NodeRecord *)subject->record)->name);
}

static const Machine *machine_of(const struct subject *subject)
{
    return ((const NodeRecord *)subject->record)->machine;
}

static enum resource resource_of(const struct attribute *row)
{
    return row->type == TYPE__SIZE ? MEM : NCPUS;
}

static struct outcome set_state(void *record, const struct attribute *row, const char *text)
{
    NodeRecord *node = record;

    node->offline = same_ignoring_case(text, "offline");
    if (!node->offline && !same_ignoring_case(text, "free"))
        return refuse(STATUS__BAD_VALUE, "%s: \"%.64s\" is neither offline nor free", row->name,
                      text);
    return done();
}

SHOW(show_name)
{
    object_add_text(object, row->name, node_of(subject)->name);
}

SHOW(show_state)
{
    const struct node *node = node_of(subject);

    object_add_text(object, row->name, node_state_name(node))->setting = node->record->offline;
}

SHOW(show_pcpus)
{
    show_number(object, row, machine_of(subject)->ncpus);
}

SHOW(show_jobs)
{
    struct text jobs = {0};
    int64_t cpu = 0;

    TREE_EACH (const struct allocation, allocation, &node_of(subject)->allocations) {
        for (int64_t i = 0; i < allocation->held.of[NCPUS]; i++) {
            text_separate(&jobs, ", ");
            text_printf(&jobs, "%s/%" PRId64, job_name(subject->state, allocation->job_id).text,
                        cpu++);
        }
    }
    if (jobs.size)
        show_text(object, row, &jobs);
}

SHOW(show_available)
{
    const NodeRecord *node = subject->record;
    enum resource resource = resource_of(row);

    show_number(object, row, node_capacity(node).of[resource])->setting =
        (resource == MEM ? node->mem_bytes : node->ncpus) != 0;
}

SHOW(show_assigned)
{
    show_number(object, row, node_of(subject)->used.of[resource_of(row)]);
}

SHOW(show_sockets)
{
    show_number(object, row, machine_of(subject)->sockets);
}

SHOW(show_ngpus)
{
    if (machine_of(subject)->ngpus)
        show_number(object, row, machine_of(subject)->ngpus);
}

SHOW(show_comment)
{
    const char *note = node_of(subject)->record->comment;
    const char *sickness = machine_of(subject)->sickness;
    struct text comment = {0};

    if (*sickness)
        text_printf(&comment, "health check: %s%s", sickness, *note ? "; " : "");
    text_printf(&comment, "%s", note);
    if (comment.size)
        show_text(object, row, &comment)->setting = !*sickness;
    text_free(&comment);
}

SHOW(show_confinement)
{
    if (*machine_of(subject)->confinement)
        object_add_text(object, row->name, machine_of(subject)->confinement);
}

SHOW(show_sole_user)
{
    if (*machine_of(subject)->sole_user)
        object_add_text(object, row->name, machine_of(subject)->sole_user);
}

/* clang-format off */
static const struct attribute rows[] = {
    {"Mom", TYPE__TEXT, BY_NOBODY, "The host that its agent runs on.",
     .show = show_name},
    {"state", TYPE__TEXT, BY_MANAGER,
     "free, job-busy, down or offline. Set it to offline to start no more jobs there, and to free "
     "to end that.",
     .set = set_state, .show = show_state},
    {"pcpus", TYPE__INTEGER, BY_NOBODY, "The cores that its agent reports.",
     .show = show_pcpus},
    {"jobs", TYPE__TEXT, BY_NOBODY, "The job on each CPU in use.",
     .show = show_jobs},
    {"resources_available.host", TYPE__TEXT, BY_NOBODY, "Its name.",
     .show = show_name},
    {"resources_available.mem", TYPE__SIZE, BY_MANAGER,
     "The memory that jobs may have. Unset, it is what the agent reports.",
     FIELD(mem_bytes), .min = 1, .show = show_available},
    {"resources_available.ncpus", TYPE__INTEGER, BY_MANAGER,
     "The CPUs that jobs may have. Unset, it is pcpus.",
     FIELD(ncpus), .min = 1, .max = MAX_CPUS, .show = show_available},
    {"resources_available.ngpus", TYPE__INTEGER, BY_NOBODY,
     "The GPUs that its agent reports. Jobs cannot ask for them.",
     .show = show_ngpus},
    {"resources_available.sockets", TYPE__INTEGER, BY_NOBODY, "The sockets that its agent reports.",
     .show = show_sockets},
    {"resources_assigned.mem", TYPE__SIZE, BY_NOBODY, "The memory that running jobs hold.",
     .show = show_assigned},
    {"resources_assigned.ncpus", TYPE__INTEGER, BY_NOBODY, "The CPUs that running jobs hold.",
     .show = show_assigned},
    {"comment", TYPE__TEXT, BY_MANAGER, "A manager's note, after whatever its health check complains of.",
     FIELD(comment), .max = 1024, .show = show_comment},
    {"confinement", TYPE__TEXT, BY_NOBODY, "How its agent keeps hold of a job's processes.",
     .show = show_confinement},
    {"sole_user", TYPE__TEXT, BY_NOBODY, "The one user whom an agent without root can serve.",
     .show = show_sole_user},
};
/* clang-format on */

const struct table node_table = {KIND__NODE, "node", rows, COUNT(rows)};
