/* closures.c - reservations and maintenances, and what they oblige the state to. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "agent/agent.h"
#include "model/cluster/maintenance.h"
#include "model/reservations/reservation.h"
#include "sim/sim.h"

struct patch {
    struct agent *agent;
    uint64_t number;
};

static void count_closure(int64_t kind, const Reply *reply)
{
    if (reply->status == STATUS__OK)
        cover(kind == KIND__RESERVATION ? "reservations made" : "maintenances begun");
}

void close_some_nodes(const struct box *leader)
{
    static const char *const sizes[] = {"node_count=1", "ncpus=2", "nodes=node1"};
    Configure *request = WIRE_NEW(configure);
    char *settings = format_string("start=%" PRId64 " duration=%" PRId64 " %s",
                                   leader->head->state->server->now_ms / 1000 + between(1, 9),
                                   between(1, 3), sizes[between(0, COUNT(sizes) - 1)]);

    request->action = CONFIGURE__ACTION__CREATE;
    request->kind = chance(70) || sim.began_in_format_1 ? KIND__RESERVATION : KIND__MAINTENANCE;
    wire_printf(&request->name, "c%" PRId64, between(1, 3));
    add_settings(&request->settings, &request->n_settings,
                 request->kind == KIND__RESERVATION ? settings
                                                    : "nodes=ALL at_most=1 timeout=9999:00:00");
    ask_for_change(&CHANGE(CONFIGURE, configure, request), count_closure, request->kind);
    wire_free(request);
    free(settings);
}

static void finish_patch(void *context)
{
    struct patch *patch = context;

    cover("nodes patched");
    agent_report_order(patch->agent, patch->number, NULL);
}

void patch_node(void *agent, const MaintenanceOrder *order)
{
    struct patch *patch = NEW(struct patch);

    *patch = (struct patch){agent, order->number};
    later(sim.current, between(0, 500), finish_patch, patch);
}

static void check_reservation(const struct state *state, const struct reservation *reservation)
{
    const ReservationRecord *record = reservation->record;
    struct held_nodes held = held_nodes_of(state, reservation);

    for (size_t i = 0;
         i < held.count && state->server->now_ms < record->start_ms + 1000 * record->duration_s;
         i++) {
        int64_t ncpus = cpus_held_on(&held.all[i]);

        TREE_EACH (const struct node_job, there, &held.all[i].node->allocations)
            EACH_PIECE (piece, &there->job->fit)
                if (piece->node == there->node &&
                    record_of(there->job)->state == JOB_STATE__RUNNING &&
                    there->job->end_ms > MAX(record->start_ms, state->server->now_ms) + 1000)
                    ncpus += piece->count * piece->ncpus;
        if (ncpus > held.all[i].node->capacity.of[NCPUS])
            violation("a job on %s runs into reservation %s", held.all[i].node->name,
                      reservation->name);
    }
}

void check_closures(const struct state *state)
{
    size_t taken = 0;

    TREE_EACH (const struct reservation, reservation, &state->reservations)
        check_reservation(state, reservation);
    TREE_EACH (const struct node, node, &state->nodes) {
        bool is_out = node->record->turn && node->record->turn->phase > NODE_TURN__PHASE__DRAINING;

        if ((is_out && node->jobs > 0) || (taken += is_out) > 1)
            violation("%s is maintained with jobs on it, or beside another", node->name);
    }
}

bool is_any_node_in_maintenance(const struct state *state)
{
    TREE_EACH (const struct node, node, &state->nodes)
        if (node->record->turn)
            return true;
    return false;
}
