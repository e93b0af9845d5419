#include "model/cluster/node_table.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "model/attributes/resource_list.h"
#include "model/cluster/maintenance.h"
#include "model/placement/node_state.h"
#include "model/placement/partition.h"
#include "model/placement/topology.h"
#include "model/reservations/reservation.h"
#include "model/state/format.h"
#include "model/state/job_id.h"
#include "model/state/job_state.h"
#include "wire/ability.h"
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

SET(set_state)
{
    NodeRecord *node = edit->record;

    node->set_down = format_has(edit->state, 2) &&
                     (same_ignoring_case(edit->text, "down") || same(edit->text, "down,offline")) &&
                     edit->operation != SETTING__OPERATION__SUBTRACT;
    node->offline = node->set_down || same_ignoring_case(edit->text, "offline");
    if (!node->offline && !same_ignoring_case(edit->text, "free") &&
        edit->operation != SETTING__OPERATION__UNSET)
        return refuse(STATUS__BAD_VALUE, "%s: \"%.64s\" is neither offline nor free", row->name,
                      edit->text);
    if (edit->operation == SETTING__OPERATION__SUBTRACT)
        node->offline = false;
    return done();
}

SET(set_switch)
{
    char *path = copy_string(edit->text);
    struct error error = {"it has too many levels"};
    bool is_valid = true;
    int levels = 0;

    for (char *rest = *path ? path : NULL; rest && is_valid;)
        is_valid = ++levels <= MAX_SWITCH_LEVELS && check_name(strsep(&rest, "/"), &error);
    free(path);
    return is_valid ? set_field(row, edit)
                    : refuse(STATUS__BAD_VALUE,
                             "%s is up to %d names joined by /, like spine1/leaf3: %s", row->name,
                             MAX_SWITCH_LEVELS, error.text);
}

SET(unset_maintenance)
{
    NodeRecord *node = edit->record;

    if (edit->operation != SETTING__OPERATION__UNSET)
        return refuse(STATUS__READ_ONLY, "%s can only be unset; muster maintain sets it",
                      row->name);
    if (node->turn && node->turn->phase > NODE_TURN__PHASE__DRAINING)
        return refuse(STATUS__BAD_STATE, "node %s is %s already", node->name,
                      phase_name(node->turn->phase));
    wire_free(node->turn);
    node->turn = NULL;
    return done();
}

SHOW(show_maintenance)
{
    const NodeTurn *turn = node_of(subject)->record->turn;
    struct text text = {0};

    if (turn) {
        text_printf(&text, "%s: %s", turn->maintenance, phase_name(turn->phase));
        show_text(object, row, &text)->setting = false;
    }
}

SHOW(show_reservations)
{
    struct text names = {0};

    TREE_EACH (const struct reservation, reservation, &subject->state->reservations)
        if (reservation->record->start_ms <= subject->now_ms &&
            (!row->variant || reservation->record->is_maintenance) &&
            holds_node(subject->state, reservation, node_of(subject)))
            text_printf(&names, "%s%s", names.size ? "," : "", reservation->name);
    if (names.size)
        show_text(object, row, &names);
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
    uint64_t cpu = 0;

    TREE_EACH (const struct node_job, allocation, &node_of(subject)->allocations) {
        struct job_name name = name_of(subject->state, record_of(allocation->job));
        int64_t cpus = 0;

        EACH_PIECE (piece, &allocation->job->fit)
            if (piece->node == allocation->node && job_holds_cpus(record_of(allocation->job)))
                cpus += piece->count * piece->ncpus;
        if (cpus == 0)
            continue;

        char *before = format_string(", %s/", name.text);

        text_add_numbered(&jobs, before + (cpu == 0 ? 2 : 0), cpu, 1, "");
        text_add_numbered(&jobs, before, cpu + 1, (uint64_t)cpus - 1, "");
        cpu += (uint64_t)cpus;
        free(before);
    }
    if (jobs.size)
        show_text(object, row, &jobs);
}

SHOW(show_available)
{
    const struct node *node = node_of(subject);

    for (uint32_t slot = 0; slot < FIRST_SITE_SLOT; slot++)
        if ((slot != NGPUS || node->capacity.of[slot]) &&
            !amounts_find(resource_list_of(row, node->record),
                          resource_in(subject->state, slot).name))
            show_slot(object, row, subject->state, slot, node->capacity.of[slot]);
    show_resource_list(object, row, subject);
}

SHOW(show_assigned)
{
    const struct node *node = node_of(subject);

    for (uint32_t slot = 0; slot < subject->state->node_slots; slot++)
        if (slot < NGPUS || node->capacity.of[slot] || node->used.of[slot])
            show_slot(object, row, subject->state, slot, node->used.of[slot]);
}

SHOW(show_sockets)
{
    show_number(object, row, machine_of(subject)->sockets);
}

SHOW(show_job_count)
{
    if (node_of(subject)->jobs)
        show_number(object, row, node_of(subject)->jobs);
}

SHOW(show_listing_queues)
{
    struct text names = {0};

    TREE_EACH (const struct queue, queue, &subject->state->queues)
        if (queue_set_has(&node_of(subject)->listed_by, queue))
            text_printf(&names, "%s%s", names.size ? "," : "", queue->name);
    if (names.size)
        show_text(object, row, &names);
}

SHOW(show_lease)
{
    const Lease *lease = node_of(subject)->record->lease;

    if (lease)
        object_add_text(object, row->name, lease->id);
}

SHOW(show_comment)
{
    const char *note = node_of(subject)->record->comment;
    const char *sickness = machine_of(subject)->sickness;
    const char *fault = node_fault(node_of(subject)->record);
    struct text comment = {0};

    if (*fault)
        text_printf(&comment, "cannot launch jobs: %s", fault);
    if (*sickness) {
        text_separate(&comment, "; ");
        text_printf(&comment, "health check: %s", sickness);
    }
    if (*note) {
        text_separate(&comment, "; ");
        text_printf(&comment, "%s", note);
    }
    if (comment.size)
        show_text(object, row, &comment)->setting = !*sickness && !*fault;
    text_free(&comment);
}

SHOW(show_confinement)
{
    if (*machine_of(subject)->confinement)
        object_add_text(object, row->name, machine_of(subject)->confinement);
}

SHOW(show_release)
{
    const AgentRecord *agent = node_of(subject)->record->agent;

    if (agent)
        object_add_text(object, row->name, agent->release);
}

SHOW(show_abilities)
{
    object_add_abilities(object, row->name, node_abilities(subject->record));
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
    {"state", TYPE__TEXT, BY_OPERATOR,
     "free, job-busy, job-exclusive, provisioning, down or offline. Set it to offline to start no "
     "more jobs there, to down to requeue or end its jobs too, and to free to end either.",
     .set = set_state, .show = show_state},
    {"offline_by", TYPE__TEXT, BY_NOBODY, "Who has set it offline or down.",
     FIELD(taken_out_by), .since = 2},
    {"offline_since", TYPE__TIME, BY_NOBODY, "When.",
     FIELD(taken_out_ms), .optional = true, .since = 2},
    {"pcpus", TYPE__INTEGER, BY_NOBODY, "The cores that its agent reports.",
     .show = show_pcpus},
    {"jobs", TYPE__TEXT, BY_NOBODY, "The job on each CPU in use.",
     .show = show_jobs},
    {"job_count", TYPE__INTEGER, BY_NOBODY, "How many jobs it has, suspended ones too.",
     .show = show_job_count},
    {"resources_available.host", TYPE__TEXT, BY_NOBODY, "Its name.",
     .show = show_name},
    {"resources_available.sockets", TYPE__INTEGER, BY_NOBODY, "The sockets that its agent reports.",
     .show = show_sockets},
    {"resources_available.*", TYPE__TEXT, BY_OPERATOR,
     "What jobs may have of each resource. Unset, ncpus, mem and ngpus are what its agent reports.",
     .offset = offsetof(NodeRecord, available), .variant = LEVEL(OF_NODE) | LEVEL(OF_EITHER),
     .set = set_listed_resource, .show = show_available},
    {"resources_assigned.*", TYPE__TEXT, BY_NOBODY, "What jobs hold of each consumable resource.",
     .show = show_assigned},
    {"queue", TYPE__TEXT, BY_MANAGER,
     "The one queue that it serves. A queue that has such nodes runs its jobs on no others.",
     FIELD(queue)},
    {"listed_by", TYPE__TEXT, BY_NOBODY, "The queues that list it among their nodes.", .since = 2, .show = show_listing_queues},
    {"Priority", TYPE__INTEGER, BY_OPERATOR, "Nodes with a higher one are filled first.",
     FIELD(priority), .min = -1024, .max = 1023, .optional = true},
    {"switch", TYPE__TEXT, BY_OPERATOR, "The switches above it from the top down, like spine1/leaf3.",
     FIELD(switch_path), .set = set_switch, .since = 2},
    {"resv", TYPE__TEXT, BY_NOBODY, "The reservations that hold some of it now.", .show = show_reservations, .since = 2},
    {"maintenance_resv", TYPE__TEXT, BY_NOBODY, "Those of them that are for maintenance.",
     .variant = 1, .show = show_reservations, .since = 2},
    {"maintenance", TYPE__TEXT, BY_OPERATOR, "The one that it is in, and how far it is. Unset it to leave the node out.",
     .set = unset_maintenance, .show = show_maintenance, .since = 2},
    {"lease", TYPE__TEXT, BY_NOBODY, "Its id with the provider, if an elastic queue has ordered it.",
     .show = show_lease},
    {"comment", TYPE__TEXT, BY_OPERATOR, "A manager's note, after whatever its agent or its health check complains of.",
     FIELD(comment), .max = 1024, .show = show_comment},
    {"confinement", TYPE__TEXT, BY_NOBODY, "How its agent holds jobs to their share: cgroup, or subreaper with affinity and sampling.",
     .show = show_confinement},
    {"pbs_version", TYPE__TEXT, BY_NOBODY, "Its agent's version of muster. One of 0.1.0 does not say.",
     .since = 2, .show = show_release},
    {"abilities", TYPE__LIST, BY_NOBODY,
     "What its agent can do that some cannot: probe (leave service when launches fail), freeze "
     "(have the kernel keep a suspended job still), slurm (run that dialect with no starter) "
     "and stage (copy files in and out).",
     .since = 2, .show = show_abilities},
    {"sole_user", TYPE__TEXT, BY_NOBODY, "The one user whom an agent without root can serve.",
     .show = show_sole_user},
};
/* clang-format on */

const struct table node_table = {KIND__NODE, "node", rows, COUNT(rows)};
