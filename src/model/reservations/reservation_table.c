/* reservation_table.c - the attributes of a reservation. */
#include <stdlib.h>

#include "base/alloc.h"
#include "base/hostlist.h"
#include "model/attributes/resource_list.h"
#include "model/reservations/reservation.h"
#include "model/resources/constraint.h"

#define FIELD(name) .offset = offsetof(ReservationRecord, name)

static const struct reservation *reservation_in(const struct subject *subject)
{
    return tree_find(&subject->state->reservations,
                     &((const ReservationRecord *)subject->record)->name);
}

SET(set_end)
{
    ReservationRecord *record = edit->record;
    int64_t end_s,
        start_s = (record->start_ms ? record->start_ms : edit->state->server->now_ms) / 1000;
    struct error error;

    if (!parse_integer(edit->text, start_s + 1, start_s + MAX_DURATION_S, &end_s, &error))
        return refuse(STATUS__BAD_VALUE,
                      "%s: \"%.64s\" is no time after its start, in seconds since 1970", row->name,
                      edit->text);
    record->duration_s = end_s - start_s;
    return done();
}

SET(set_nodes)
{
    ReservationRecord *record = edit->record;

    if (edit->operation <= SETTING__OPERATION__UNSET)
        return set_field(row, edit);
    wire_adopt(&record->nodes, hostlist_change(record->nodes, edit->text,
                                               edit->operation == SETTING__OPERATION__ADD));
    return done();
}

SET(set_constraint)
{
    struct error error;

    if (*edit->text && !constraint_check(edit->text, &error))
        return refuse(STATUS__BAD_VALUE, "%s: %s", row->name, error.text);
    return set_field(row, edit);
}

SHOW(show_end)
{
    const ReservationRecord *record = subject->record;

    if (record->duration_s)
        show_number(object, row, record->start_ms + 1000 * record->duration_s);
}

SHOW(show_state)
{
    struct held_nodes held = held_nodes_of(subject->state, reservation_in(subject));
    bool is_degraded = false;

    for (size_t i = 0; i < held.count; i++)
        is_degraded |= !held.all[i].node->in_service;
    object_add_text(object, row->name,
                    ((const ReservationRecord *)subject->record)->start_ms <= subject->now_ms
                        ? "active"
                    : is_degraded ? "degraded"
                                  : "confirmed");
}

SHOW(show_held)
{
    struct held_nodes held = held_nodes_of(subject->state, reservation_in(subject));
    char **names = NEW_ARRAY(char *, held.count);
    struct text list = {0};
    int64_t ncpus = 0;

    for (size_t i = 0; i < held.count; i++) {
        names[i] = lend(held.all[i].node->name);
        ncpus += cpus_held_on(&held.all[i]);
    }
    if (row->type == TYPE__TEXT)
        hostlist_compress(&list, names, held.count);
    if (list.size)
        show_text(object, row, &list);
    else if (row->type == TYPE__INTEGER)
        show_number(object, row, row->variant ? ncpus : (int64_t)held.count);
    free(names);
}

SHOW(show_unused)
{
    show_number(
        object, row,
        reservation_use_by(subject->state, reservation_in(subject), subject->now_ms).unused_core_s);
}

/* clang-format off */
static const struct attribute rows[] = {
    {"owner", TYPE__TEXT, BY_NOBODY, "Who has made it.", FIELD(owner)},
    {"state", TYPE__TEXT, BY_NOBODY, "active; or until then confirmed, or degraded if a node of it is out of service.",
     .show = show_state},
    {"start", TYPE__TIME, BY_OWNER, "Of its present or next window. Set it in seconds since 1970; unset, it is now.",
     FIELD(start_ms)},
    {"duration", TYPE__DURATION, BY_OWNER, "Of each window. Unset, it lasts until it is deleted.",
     FIELD(duration_s), .optional = true},
    {"end", TYPE__TIME, BY_OWNER, "Set it after start, in place of duration.", .set = set_end, .show = show_end},
    {"repeats", TYPE__TEXT, BY_OWNER, "hourly, daily, weekly, weekdays, weekends, or days like mo,we. Days follow the leader's time zone.",
     FIELD(repeats), .max = MAX_NAME_LENGTH},
    {"until", TYPE__TIME, BY_OWNER, "No window starts later.", FIELD(until_ms), .optional = true},
    {"nodes", TYPE__TEXT, BY_OWNER, "A host list, or ALL. Beside a node_count, those to choose from.",
     FIELD(nodes), .set = set_nodes},
    {"node_count", TYPE__INTEGER, BY_OWNER, "So many of its queue's nodes. One that fails is replaced.",
     FIELD(node_count), .min = 1, .max = MAX_HOSTS, .optional = true},
    {"ncpus", TYPE__INTEGER, BY_OWNER, "So many CPUs in all, and not whole nodes. They lie evenly on nodes that are named or counted.",
     FIELD(ncpus), .min = 1, .max = INT32_MAX, .optional = true},
    {"chunk_ncpus", TYPE__INTEGER, BY_OWNER, "Of those, each node has a multiple of this.",
     FIELD(chunk_ncpus), .min = 1, .max = MAX_CPUS, .optional = true},
    {"queue", TYPE__TEXT, BY_OWNER, "Whose nodes it takes, and where its jobs go that name none.",
     FIELD(queue), .max = MAX_NAME_LENGTH},
    {"constraint", TYPE__TEXT, BY_OWNER, "The features that its nodes must have.", FIELD(constraint), .set = set_constraint},
    {"licences.*", TYPE__TEXT, BY_OWNER, "What it holds of each resource that jobs use up in the cluster.",
     FIELD(licences), .variant = LEVEL(OF_CLUSTER), .set = set_listed_resource, .show = show_resource_list},
    {"users", TYPE__LIST, BY_OWNER, "Who may run jobs in it. One after - is kept out. With no list at all, its owner may.",
     FIELD(users)},
    {"groups", TYPE__LIST, BY_OWNER, "The same, by any group that the user is in.", FIELD(groups)},
    {"accounts", TYPE__LIST, BY_OWNER, "Its jobs must also be of one of these, or beneath one.", FIELD(accounts)},
    {"maintenance", TYPE__BOOLEAN, BY_OPERATOR, "Whether it may overlap other reservations, and keeps their jobs out.",
     FIELD(is_maintenance), .optional = true},
    {"overlap", TYPE__BOOLEAN, BY_OPERATOR, "Whether it may overlap others, and shares with them.",
     FIELD(overlaps), .optional = true},
    {"ignore_jobs", TYPE__BOOLEAN, BY_OPERATOR, "Whether it is made even if running jobs are in its way. They run on.",
     FIELD(ignores_jobs), .optional = true},
    {"flexible", TYPE__BOOLEAN, BY_OWNER, "Whether its jobs may also run on other nodes and at other times.",
     FIELD(is_flexible), .optional = true},
    {"keep_nodes", TYPE__BOOLEAN, BY_OWNER, "Whether a node that fails stays in it.", FIELD(keeps_nodes), .optional = true},
    {"comment", TYPE__TEXT, BY_OWNER, "For people.", FIELD(comment), .max = 1024},
    {"held_nodes", TYPE__TEXT, BY_NOBODY, "Those that it has got.", .show = show_held},
    {"held_node_count", TYPE__INTEGER, BY_NOBODY, "How many they are.", .show = show_held},
    {"held_ncpus", TYPE__INTEGER, BY_NOBODY, "The CPUs that it has on them.", .variant = 1, .show = show_held},
    {"unused_core_seconds", TYPE__INTEGER, BY_NOBODY, "What its jobs have left idle of this window so far.", .show = show_unused},
};
/* clang-format on */

const struct table reservation_table = {KIND__RESERVATION, "reservation", rows, COUNT(rows)};
