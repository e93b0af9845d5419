#include "model/reservations/booking.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/hostlist.h"
#include "model/placement/partition.h"
#include "model/placement/room.h"
#include "model/resources/constraint.h"
#include "model/state/event.h"
#include "model/state/job_id.h"
#include "model/state/job_state.h"

enum {
    MAX_NAMED = 5,           /* of what is in the way */
    MAX_WINDOWS_PASSED = 64, /* in looking for a time that would do */
};

/* A node that the reservation could have, and the CPUs that nothing else has claim to. */
struct vacancy {
    const struct node *node;
    int64_t had_cpus; /* which the reservation held there before */
    int64_t free_cpus, taken_cpus;
};

struct booking {
    const struct state *state;
    ReservationRecord wish; /* borrowed, and tried with other starts */
    struct vacancy *vacancies;
    size_t count;

    struct resources licences; /* that are free */
    bool minds_reservations;
};

static bool asks_for_count(const ReservationRecord *record)
{
    return record->node_count || (record->ncpus && !*record->nodes);
}

static bool is_in_the_way(const struct booking *booking, const struct job *job)
{
    return job->end_ms > MAX(booking->wish.start_ms, booking->state->server->now_ms) &&
           job_holds_cpus(record_of(job)) && !booking->wish.ignores_jobs &&
           !(booking->wish.number && record_of(job)->reservation_number == booking->wish.number);
}

static bool clashes_with(const struct booking *booking, const struct reservation *other)
{
    const ReservationRecord *wish = &booking->wish;

    return other->record->number != wish->number && !wish->is_maintenance && !wish->overlaps &&
           !other->record->is_maintenance && !other->record->overlaps &&
           windows_meet(booking->state, wish, other->record, booking->state->server->now_ms);
}

static void survey(struct booking *booking)
{
    const struct state *state = booking->state;
    struct room room = room_when_empty(state, state->roster, tree_count(&state->nodes));

    TREE_EACH (const struct job, job, &state->holding)
        if (is_in_the_way(booking, job))
            room_adjust(&room, record_of(job)->needs, &job->fit, HOLDS_ALL, -1);
    TREE_EACH (const struct reservation, other, &state->reservations) {
        if (!booking->minds_reservations || !clashes_with(booking, other))
            continue;

        struct held_nodes held = held_nodes_of(state, other);

        for (size_t i = 0; i < held.count; i++)
            room_on(&room, held.all[i].node)[NCPUS] -= cpus_held_on(&held.all[i]);
        amounts_count(AMOUNTS(other->record, licences), room.cluster.of, -1);
    }
    for (size_t i = 0; i < booking->count; i++)
        booking->vacancies[i].free_cpus = room_on(&room, booking->vacancies[i].node)[NCPUS];
    booking->licences = room.cluster;
    room_free(&room);
}

/* How many of its CPUs the reservation would take, if it still lacked so many; 0 if it will not do.
 */
static int64_t cpus_to_take(const struct booking *booking, const struct vacancy *vacancy,
                            int64_t missing)
{
    const ReservationRecord *wish = &booking->wish;
    int64_t nodes = wish->node_count ? wish->node_count : (int64_t)booking->count,
            chunk = MAX(wish->chunk_ncpus, 1);
    int64_t wanted = wish->ncpus ? howmany(wish->ncpus, nodes) : vacancy->node->capacity.of[NCPUS];

    if (wish->ncpus && !wish->node_count && !*wish->nodes)
        return MIN(MAX(vacancy->free_cpus, 0) / chunk * chunk, missing);
    return vacancy->free_cpus >= wanted ? MAX(wanted, 1) : 0;
}

/* Returns whether the wish can be met, with the vacancies' taken_cpus. */
static bool try_start(struct booking *booking, int64_t start_ms)
{
    const ReservationRecord *wish = &booking->wish;
    bool counts_cpus = asks_for_count(wish) && !wish->node_count;
    int64_t missing = counts_cpus        ? wish->ncpus
                      : wish->node_count ? wish->node_count
                                         : (int64_t)booking->count;

    booking->wish.start_ms = start_ms;
    survey(booking);
    for (struct vacancy *vacancy = booking->vacancies;
         booking->count && vacancy < booking->vacancies + booking->count; vacancy++) {
        vacancy->taken_cpus = missing ? cpus_to_take(booking, vacancy, missing) : 0;
        missing -= counts_cpus ? vacancy->taken_cpus : vacancy->taken_cpus > 0;
    }
    for (size_t i = 0; i < wish->n_licences; i++)
        missing += booking->licences.of[wish->licences[i]->slot] < wish->licences[i]->number;
    return missing == 0;
}

/* It keeps the nodes that it has, and leaves GPUs to others. */
static int best_first(const void *left, const void *right)
{
    const struct vacancy *a = left;
    const struct vacancy *b = right;
    bool a_has_gpus = a->node->capacity.of[NGPUS], b_has_gpus = b->node->capacity.of[NGPUS];

    if (a->had_cpus != b->had_cpus)
        return COMPARE(b->had_cpus, a->had_cpus);
    return a_has_gpus != b_has_gpus ? COMPARE(a_has_gpus, b_has_gpus)
                                    : COMPARE(a->node->index, b->node->index);
}

/* Marks the nodes that the host list names. */
static struct outcome mark_named(const struct state *state, const char *list, bool *is_named)
{
    struct outcome outcome = done();
    struct text names = {0};

    if (!hostlist_expand(list, &names, &outcome.reason))
        outcome.status = STATUS__BAD_VALUE;
    for (size_t at = 0; at < names.size && !refused(&outcome); at += strlen(names.data + at) + 1) {
        const struct node *node = state_node(state, names.data + at);

        if (node)
            is_named[node->index] = true;
        else
            outcome = refuse(STATUS__UNKNOWN_NODE, "there is no node %.64s", names.data + at);
    }
    text_free(&names);
    return outcome;
}

static struct outcome find_vacancies(struct booking *booking, const struct reservation *before)
{
    const struct state *state = booking->state;
    const ReservationRecord *wish = &booking->wish;
    const struct queue *queue = state_queue(
        state, *wish->queue || *wish->nodes ? wish->queue : state->server->default_queue);
    bool names_some = *wish->nodes && !same(wish->nodes, ALL_NODES);
    bool *is_named = NEW_ARRAY(bool, tree_count(&state->nodes));
    int64_t *had_cpus = NEW_ARRAY(int64_t, tree_count(&state->nodes));
    struct held_nodes held = before ? held_nodes_of(state, before) : (struct held_nodes){0};
    struct outcome outcome = names_some ? mark_named(state, wish->nodes, is_named) : done();

    for (size_t i = 0; i < held.count; i++)
        had_cpus[held.all[i].node->index] = cpus_held_on(&held.all[i]);
    TREE_EACH (const struct node, node, &state->nodes) {
        bool is_meant = names_some ? is_named[node->index]
                                   : !queue || node_serves(node, queue_partition(queue));

        if (is_meant &&
            (asks_for_count(wish) ? node->in_service && !node->record->lease
                                  : *wish->nodes != '\0') &&
            constraint_holds(wish->constraint, AMOUNTS(node->record, available)))
            APPEND(booking->vacancies, booking->count,
                   ((struct vacancy){node, had_cpus[node->index]}));
    }
    if (booking->count && asks_for_count(wish))
        qsort(booking->vacancies, booking->count, sizeof *booking->vacancies, best_first);
    free(is_named);
    free(had_cpus);
    return outcome;
}

static int by_index(const void *left, const void *right)
{
    return COMPARE(((const struct vacancy *)left)->node->index,
                   ((const struct vacancy *)right)->node->index);
}

static void write_held(struct booking *booking, ReservationRecord *draft)
{
    char **names = NEW_ARRAY(char *, booking->count);
    struct text list = {0};
    size_t count = 0;

    if (booking->count)
        qsort(booking->vacancies, booking->count, sizeof *booking->vacancies, by_index);
    draft->n_held_cpus = 0;
    for (size_t i = 0; i < booking->count; i++) {
        if (booking->vacancies[i].taken_cpus)
            names[count++] = lend(booking->vacancies[i].node->name);
        if (booking->vacancies[i].taken_cpus && draft->ncpus)
            APPEND(draft->held_cpus, draft->n_held_cpus, booking->vacancies[i].taken_cpus);
    }
    if (same(draft->nodes, ALL_NODES) && !draft->node_count && !draft->ncpus && !*draft->constraint)
        text_printf(&list, ALL_NODES); /* also those that join later */
    else
        hostlist_compress(&list, names, count);
    wire_adopt(&draft->held_nodes, text_take(&list));
    free(names);
}

/* The longer it waits, the fewer jobs are in its way. So their last end is found by halving, and
 * only other reservations are tried one by one. */
static int64_t earliest_start_ms(struct booking *booking)
{
    const struct state *state = booking->state;
    int64_t early_s = MAX(booking->wish.start_ms, state->server->now_ms) / 1000, late_s = early_s;

    TREE_EACH (const struct job, job, &state->holding)
        late_s = job->end_ms == NEVER ? late_s : MAX(late_s, howmany(job->end_ms, 1000));
    booking->minds_reservations = false;
    while (early_s < late_s) {
        int64_t middle_s = (early_s + late_s) / 2;

        if (try_start(booking, 1000 * middle_s))
            late_s = middle_s;
        else
            early_s = middle_s + 1;
    }
    booking->minds_reservations = true;
    for (int64_t i = 0, time_ms = 1000 * late_s; i < MAX_WINDOWS_PASSED && time_ms != NEVER;
         i++, time_ms = next_window_edge_ms(state, time_ms))
        if (try_start(booking, time_ms))
            return time_ms;
    return NEVER;
}

static void tell_what_is_in_the_way(struct text *to, const struct booking *booking)
{
    const struct state *state = booking->state;
    bool *is_lost = NEW_ARRAY(bool, tree_count(&state->nodes));
    size_t count = 0;

    for (size_t i = 0; i < booking->count; i++)
        is_lost[booking->vacancies[i].node->index] =
            booking->vacancies[i].taken_cpus < booking->vacancies[i].node->capacity.of[NCPUS];
    TREE_EACH (const struct reservation, other, &state->reservations) {
        struct held_nodes held = held_nodes_of(state, other);
        bool is_there = booking->wish.n_licences && other->record->n_licences;

        for (size_t i = 0; i < held.count; i++)
            is_there |= is_lost[held.all[i].node->index];
        if (is_there && clashes_with(booking, other) && count++ < MAX_NAMED)
            text_printf(to, "%sreservation %s", to->size ? ", " : "", other->name);
    }
    TREE_EACH (const struct job, job, &state->holding) {
        bool is_there = booking->wish.n_licences && record_of(job)->needs->n_amounts;

        EACH_PIECE (piece, &job->fit)
            is_there |= is_lost[piece->node->index];
        if (is_there && is_in_the_way(booking, job) && count++ < MAX_NAMED)
            text_printf(to, "%sjob %s", to->size ? ", " : "", job_name(state, job->id).text);
    }
    if (count > MAX_NAMED)
        text_printf(to, " and %zu more", count - MAX_NAMED);
    free(is_lost);
}

static struct outcome refuse_booking(struct booking *booking)
{
    struct text culprits = {0};

    tell_what_is_in_the_way(&culprits, booking);

    int64_t start_ms = earliest_start_ms(booking);
    struct outcome outcome;

    booking->wish.ignores_jobs = booking->wish.overlaps = true;
    if (!try_start(booking, booking->wish.start_ms))
        outcome =
            refuse(STATUS__TOO_LARGE,
                   "the %zu nodes that it could have, or the licences, are too few even when free",
                   booking->count);
    else if (start_ms == NEVER)
        outcome = refuse(
            STATUS__BUSY,
            "in its way: %s; no later start would do, so take other nodes or let it ignore jobs",
            text_string(&culprits));
    else
        outcome = refuse(STATUS__BUSY, "in its way: %s; the earliest start that would do is %s",
                         text_string(&culprits), show_utc(start_ms).text);
    text_free(&culprits);
    return outcome;
}

static struct outcome check_wish(const struct state *state, const struct reservation *before,
                                 const ReservationRecord *draft)
{
    if (!before && tree_count(&state->reservations) >= MAX_RESERVATIONS)
        return refuse(STATUS__TOO_LARGE,
                      "a cluster has at most %d reservations; let one repeat, or delete some",
                      MAX_RESERVATIONS);
    if (!*draft->nodes && !asks_for_count(draft) && !draft->n_licences)
        return refuse(STATUS__BAD_VALUE,
                      "it reserves nothing; give it nodes, a node_count, ncpus or licences");
    if (*draft->queue && !state_queue(state, draft->queue))
        return refuse(STATUS__UNKNOWN_QUEUE, "there is no queue %.64s", draft->queue);
    for (size_t i = 0; i < draft->n_licences; i++)
        if (!draft->licences[i]->consumable)
            return refuse(STATUS__BAD_VALUE, "jobs do not use up %s, so it cannot be reserved",
                          draft->licences[i]->name);
    return done();
}

/* A change of whom it is for, or an earlier end, cannot clash with anything. */
static bool asks_no_more(const ReservationRecord *before, const ReservationRecord *draft)
{
    ReservationRecord alike = *draft;

    alike.users = before->users;
    alike.groups = before->groups;
    alike.accounts = before->accounts;
    alike.comment = before->comment;
    if (draft->duration_s && (draft->duration_s < before->duration_s || !before->duration_s))
        alike.duration_s = before->duration_s;
    return wire_equal(&alike, before);
}

struct outcome book_reservation(const struct state *state, const struct reservation *before,
                                ReservationRecord *draft)
{
    struct outcome outcome = check_wish(state, before, draft);

    if (!refused(&outcome))
        outcome = settle_windows(state, before ? before->record : NULL, draft);
    if (refused(&outcome) || (before && asks_no_more(before->record, draft)))
        return outcome;

    struct booking booking = {state, *draft, .minds_reservations = true};

    outcome = find_vacancies(&booking, before);
    if (!refused(&outcome) && !try_start(&booking, draft->start_ms))
        outcome = refuse_booking(&booking);
    if (!refused(&outcome))
        write_held(&booking, draft);
    free(booking.vacancies);
    return outcome;
}

bool needs_mending(const struct state *state, const struct reservation *reservation)
{
    const ReservationRecord *record = reservation->record;

    if (!asks_for_count(record) || record->keeps_nodes || record->is_maintenance)
        return false;

    struct held_nodes held = held_nodes_of(state, reservation);
    int64_t nodes = 0, ncpus = 0;

    for (size_t i = 0; i < held.count; i++) {
        nodes += held.all[i].node->in_service;
        ncpus += held.all[i].node->in_service ? held.all[i].ncpus : 0;
    }
    return nodes < record->node_count || ncpus < record->ncpus;
}

void mend_reservation(struct state *state, struct reservation *reservation)
{
    struct booking booking = {state, *reservation->record, .minds_reservations = true};

    find_vacancies(&booking, reservation);
    if (try_start(&booking, reservation->record->start_ms)) {
        write_held(&booking, reservation->record);
        reservation_refresh(state, reservation);
        add_event(state, "reservation",
                  PHRASE(RESERVED_NODE_REPLACED, WORD(reservation->name),
                         WORD(reservation->record->held_nodes)));
    }
    free(booking.vacancies);
}
