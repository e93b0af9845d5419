#include "model/reservations/reserved_room.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "model/resources/needs.h"
#include "model/state/job_state.h"

/* So few CPUs that no preemption opens the node again. */
#define CLOSED (-4 * MAX_CPUS)

bool has_closures(const struct state *state, const JobRecord *job)
{
    return tree_count(&state->reservations) > 0 || state->draining_nodes > 0 ||
           job->reservation_number;
}

struct span span_of(const struct state *state, const JobRecord *job, int64_t start_ms,
                    int64_t walltime_s)
{
    const struct reservation *own = reservation_of(state, job);
    struct span span = {start_ms,
                        walltime_s && start_ms != NEVER ? start_ms + 1000 * walltime_s : NEVER};

    if (!job->reservation_number || (own && own->record->is_flexible))
        return span;

    struct span window = own ? window_after(state, own->record, start_ms) : (struct span){NEVER};

    span.end_ms = window.start_ms > start_ms ? start_ms : MIN(span.end_ms, window.end_ms);
    return span;
}

static bool is_in(const struct job *job, const struct reservation *reservation, int64_t time_ms)
{
    return reservation && job->end_ms > time_ms && job_holds_cpus(record_of(job)) &&
           record_of(job)->reservation_number == reservation->record->number;
}

/* Of the CPUs that it holds on part of a node, those that its own jobs leave free then. */
static int64_t spare_cpus(const struct reservation *reservation, const struct held_node *held,
                          int64_t time_ms)
{
    int64_t spare = held->ncpus;

    TREE_EACH (const struct node_job, there, &held->node->allocations)
        if (is_in(there->job, reservation, time_ms))
            EACH_PIECE (piece, &there->job->fit)
                spare -= piece->node == held->node ? piece->count * piece->ncpus : 0;
    return MAX(spare, 0);
}

static int64_t spare_licences(const struct state *state, const struct reservation *reservation,
                              const Amount *held, int64_t time_ms)
{
    int64_t spare = held->number;

    if (reservation->record->busy_cpus == 0)
        return spare;
    TREE_EACH (const struct job, job, &state->holding) {
        const Amount *used = is_in(job, reservation, time_ms)
                                 ? amounts_find(AMOUNTS(record_of(job)->needs, amounts), held->name)
                                 : NULL;

        spare -= used ? used->number : 0;
    }
    return MAX(spare, 0);
}

/* As in Slurm, maintenance comes before all else, and other reservations that overlap share. */
static bool is_open_to(const struct reservation *reservation, const struct reservation *own)
{
    if (!own || own == reservation)
        return own;
    return own->record->is_maintenance ||
           (!reservation->record->is_maintenance &&
            (own->record->overlaps || reservation->record->overlaps));
}

static bool holds_during(const struct state *state, const ReservationRecord *record,
                         const JobRecord *job, struct span span)
{
    if (span.start_ms == NEVER)
        return leaves_no_gap_for(
            state, record, job->spec->min_walltime_s ? job->spec->min_walltime_s : job->walltime_s);
    return window_after(state, record, span.start_ms).start_ms < span.end_ms;
}

void close_reservation(struct room *room, const struct state *state,
                       const struct reservation *reservation, const JobRecord *job,
                       struct span span)
{
    const ReservationRecord *record = reservation->record;

    if (is_open_to(reservation, reservation_of(state, job)) ||
        !holds_during(state, record, job, span))
        return;

    struct held_nodes nodes = held_nodes_of(state, reservation);

    for (const struct held_node *held = nodes.all; nodes.count && held < nodes.all + nodes.count;
         held++)
        room_on(room, held->node)[NCPUS] +=
            held->ncpus ? -spare_cpus(reservation, held, span.start_ms) : CLOSED;
    for (size_t i = 0; i < record->n_licences; i++)
        if (amounts_find(AMOUNTS(job->needs, amounts), record->licences[i]->name))
            room->cluster.of[record->licences[i]->slot] -=
                spare_licences(state, reservation, record->licences[i], span.start_ms);
}

void keep_to_own_reservation(struct room *room, const struct state *state, const JobRecord *job,
                             struct span span)
{
    const struct reservation *own = reservation_of(state, job);
    bool is_shut = span.end_ms == span.start_ms && (span.start_ms != NEVER || !own);

    if (!job->reservation_number ||
        (own && (own->record->is_flexible || (!is_shut && !*own->record->held_nodes))))
        return;

    struct held_nodes nodes = is_shut ? (struct held_nodes){0} : held_nodes_of(state, own);
    int64_t *most = NEW_ARRAY(int64_t, room->count);

    for (const struct held_node *held = nodes.all; nodes.count && held < nodes.all + nodes.count;
         held++)
        most[held->node->index] = held->ncpus ? spare_cpus(own, held, span.start_ms) : MAX_CPUS;
    for (size_t i = 0; i < room->count; i++)
        room->cells[i * room->width + NCPUS] =
            most[i] ? MIN(room->cells[i * room->width + NCPUS], most[i]) : CLOSED;
    free(most);
}

int64_t node_free_by_ms(const struct node *node)
{
    int64_t free_ms = 0;

    TREE_EACH (const struct node_job, there, &node->allocations)
        free_ms = MAX(free_ms, there->job->end_ms);
    return free_ms;
}

void close_room(struct room *room, const struct state *state, const JobRecord *job,
                struct span span)
{
    TREE_EACH (const struct reservation, reservation, &state->reservations)
        close_reservation(room, state, reservation, job, span);
    keep_to_own_reservation(room, state, job, span);
    for (size_t i = 0; i < room->count && state->draining_nodes > 0; i++) {
        const struct node *node = room->nodes[i];

        if (node->is_draining &&
            (span.end_ms > node_free_by_ms(node) || node_free_by_ms(node) == NEVER))
            room_on(room, node)[NCPUS] += CLOSED;
    }
}

bool take_fit(struct room *room, const JobRecord *job, const struct fit *fit)
{
    bool has_it = true;

    room_adjust(room, job->needs, fit, HOLDS_ALL, -1);
    EACH_PIECE (piece, fit)
        has_it &= room_on(room, piece->node)[NCPUS] >= 0;
    for (size_t i = 0; i < job->needs->n_amounts; i++)
        if (job->needs->amounts[i]->consumable && job->needs->amounts[i]->number > 0)
            has_it &= room->cluster.of[job->needs->amounts[i]->slot] >= 0;
    return has_it;
}

const struct reservation *reservation_in_the_way(const struct state *state, const struct job *job,
                                                 struct span span)
{
    const JobRecord *record = record_of(job);
    const struct reservation *found = NULL;

    if (tree_count(&state->reservations) == 0 || span.end_ms <= span.start_ms)
        return NULL;

    struct room room = room_now(state);

    room_adjust(&room, record->needs, &job->fit, job_holds_cpus(record) ? HOLDS_ALL : HOLDS_REST,
                1);
    take_fit(&room, record, &job->fit);
    EACH_PIECE (piece, &job->fit) /* what it lacks already is no reservation's doing */
        room_on(&room, piece->node)[NCPUS] = MAX(room_on(&room, piece->node)[NCPUS], 0);
    for (size_t slot = 0; slot < SLOT_COUNT; slot++)
        room.cluster.of[slot] = MAX(room.cluster.of[slot], 0);
    TREE_EACH (const struct reservation, reservation, &state->reservations) {
        room_adjust(&room, record->needs, &job->fit, HOLDS_ALL, 1);
        close_reservation(&room, state, reservation, record, span);
        if (!take_fit(&room, record, &job->fit)) {
            found = reservation;
            break;
        }
    }
    room_free(&room);
    return found;
}
