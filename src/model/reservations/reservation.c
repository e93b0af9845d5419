#include "model/reservations/reservation.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/hostlist.h"
#include "model/accounts/account.h"
#include "model/placement/partition.h"
#include "model/policy/access.h"
#include "model/resources/needs.h"
#include "model/state/job_state.h"

void reservation_refresh(struct state *state, void *reservation)
{
    ((struct reservation *)reservation)->held_as_of = 0;
    state->changes_for_scheduler++;
}

void reservation_free(struct state *state, void *reservation)
{
    free(((struct reservation *)reservation)->held.all);
    state->changes_for_scheduler++;
}

void reservation_save(struct state *state, struct reservation *reservation)
{
    records_save(state->records, key_by_name(SHELF_RESERVATIONS, reservation->name),
                 reservation->record);
}

static struct held_nodes find_held_nodes(const struct state *state, const ReservationRecord *record)
{
    const struct queue *queue = state_queue(state, record->queue);
    struct held_nodes held = {0};
    struct text names = {0};
    struct error unused;

    if (same(record->held_nodes, ALL_NODES)) {
        TREE_EACH (const struct node, node, &state->nodes)
            if (!queue || node_serves(node, queue_partition(queue)))
                APPEND(held.all, held.count, (struct held_node){node});
    } else if (*record->held_nodes) {
        hostlist_expand(record->held_nodes, &names, &unused);
    }
    for (size_t at = 0, i = 0; at < names.size; at += strlen(names.data + at) + 1, i++) {
        struct held_node next = {state_node(state, names.data + at),
                                 i < record->n_held_cpus ? record->held_cpus[i] : 0};

        if (next.node)
            APPEND(held.all, held.count, next);
    }
    text_free(&names);
    return held;
}

struct held_nodes held_nodes_of(const struct state *state, const struct reservation *reservation)
{
    struct reservation *cache = (struct reservation *)reservation;

    if (cache->held_as_of != 1 + state->node_changes) {
        free(cache->held.all);
        cache->held = find_held_nodes(state, cache->record);
        cache->held_as_of = 1 + state->node_changes;
    }
    return cache->held;
}

static int by_node(const void *left, const void *right)
{
    return COMPARE(((const struct held_node *)left)->node->index,
                   ((const struct held_node *)right)->node->index);
}

bool holds_node(const struct state *state, const struct reservation *reservation,
                const struct node *node)
{
    struct held_nodes held = held_nodes_of(state, reservation);

    return held.count &&
           bsearch(&(struct held_node){node}, held.all, held.count, sizeof *held.all, by_node);
}

int64_t cpus_held_on(const struct held_node *held)
{
    return held->ncpus ? held->ncpus : held->node->capacity.of[NCPUS];
}

struct reservation *reservation_of(const struct state *state, const JobRecord *job)
{
    struct reservation *reservation =
        job->reservation_number ? tree_find(&state->reservations, &job->spec->reservation) : NULL;

    return reservation && reservation->record->number == job->reservation_number ? reservation
                                                                                 : NULL;
}

/* How one list of a reservation bears on a job. */
struct say {
    bool invites_some, invites, bars;
};

static void hear(struct say *say, const char *item, bool is_meant)
{
    say->invites_some |= *item != '-';
    say->invites |= *item != '-' && is_meant;
    say->bars |= *item == '-' && is_meant;
}

/* As in Slurm: a job must suit both the list of people and that of accounts. */
static bool lets_in(const struct state *state, const ReservationRecord *record,
                    const Caller *caller, const JobRecord *job)
{
    struct say people = {0}, accounts = {0};

    EACH_ITEM (user, record->users)
        hear(&people, user.text, same(user.text + (*user.text == '-'), job->owner));
    EACH_ITEM (group, record->groups)
        hear(&people, group.text,
             same(group.text + (*group.text == '-'), job->spec->group) ||
                 (same(caller->user, job->owner) &&
                  caller_is_in_group(caller, group.text + (*group.text == '-'))));
    EACH_ITEM (name, record->accounts) {
        const struct account *account = state_account(state, name.text + (*name.text == '-'));

        hear(&accounts, name.text,
             account ? account_is_within(state, account_of(state, job), account)
                     : same(name.text + (*name.text == '-'), job->spec->account));
    }
    if (!*record->users && !*record->groups && !*record->accounts)
        return same(record->owner, job->owner);
    return !people.bars && !accounts.bars && people.invites == people.invites_some &&
           accounts.invites == accounts.invites_some;
}

struct outcome assign_reservation(const struct state *state, const Caller *caller, JobRecord *job)
{
    const struct reservation *as_queue =
        state_queue(state, job->queue) ? NULL : tree_find(&state->reservations, &job->queue);

    if (as_queue) {
        wire_set(&job->spec->reservation, as_queue->name);
        wire_set(&job->queue, "");
    }

    const struct reservation *reservation =
        tree_find(&state->reservations, &job->spec->reservation);

    job->reservation_number = reservation ? reservation->record->number : 0;
    if (!reservation)
        return *job->spec->reservation
                   ? refuse(STATUS__UNKNOWN_RESERVATION, "there is no reservation %.64s",
                            job->spec->reservation)
                   : done();
    if (!*job->queue && !*job->spec->queues)
        wire_set(&job->queue, reservation->record->queue);
    if (!lets_in(state, reservation->record, caller, job))
        return refuse(STATUS__NOT_PERMITTED,
                      "reservation %s is not for this job of %s; ask %s, who has made it",
                      reservation->name, job->owner, reservation->record->owner);
    return done();
}

/* That time, or the nearest within its present window. */
static int64_t within_window_ms(const ReservationRecord *record, int64_t time_ms)
{
    return MAX(record->start_ms, record->duration_s
                                     ? MIN(time_ms, record->start_ms + 1000 * record->duration_s)
                                     : time_ms);
}

static int64_t used_core_ms(const ReservationRecord *record, int64_t time_ms)
{
    return record->used_core_ms +
           record->busy_cpus * (within_window_ms(record, time_ms) -
                                within_window_ms(record, record->used_as_of_ms));
}

void meter_reservation(struct state *state, const struct job *job, int64_t times)
{
    struct reservation *reservation =
        job_holds_cpus(record_of(job)) ? reservation_of(state, record_of(job)) : NULL;

    if (!reservation)
        return;
    reservation->record->used_core_ms = used_core_ms(reservation->record, state->server->now_ms);
    reservation->record->used_as_of_ms = state->server->now_ms;
    reservation->record->busy_cpus += times * record_of(job)->attempt->tariff->ncpus;
    reservation_save(state, reservation);
}

struct reservation_use reservation_use_by(const struct state *state,
                                          const struct reservation *reservation, int64_t time_ms)
{
    const ReservationRecord *record = reservation->record;
    struct held_nodes held = held_nodes_of(state, reservation);
    int64_t core_s = 0;

    for (size_t i = 0; i < held.count; i++)
        core_s += cpus_held_on(&held.all[i]) *
                  ((within_window_ms(record, time_ms) - record->start_ms) / 1000);
    return (struct reservation_use){core_s, MAX(core_s - used_core_ms(record, time_ms) / 1000, 0)};
}

int64_t next_window_edge_ms(const struct state *state, int64_t time_ms)
{
    int64_t edge_ms = NEVER;

    TREE_EACH (const struct reservation, reservation, &state->reservations) {
        struct span window = window_after(state, reservation->record, time_ms);

        edge_ms = MIN(edge_ms, window.start_ms > time_ms ? window.start_ms : window.end_ms);
    }
    return edge_ms;
}
