#include "model/cluster/maintenance.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/hostlist.h"
#include "model/cluster/catalog.h"
#include "model/jobs/deferred_work.h"
#include "model/placement/node_state.h"
#include "model/reservations/reserved_room.h"
#include "model/state/event.h"

enum {
    MAX_MAINTENANCES = 100
};

#define KEPT_MS DAY_MS /* after its end */

const char *phase_name(NodeTurn__Phase phase)
{
    static const char *const names[] = {"waiting", "draining", "patching", "rebooting", "checking"};

    return names[phase];
}

bool has_stopped(const MaintenanceRecord *maintenance)
{
    return maintenance->max_failures && maintenance->failures >= maintenance->max_failures;
}

static bool is_of(const struct node *node, const MaintenanceRecord *maintenance)
{
    return node->record->turn && same(node->record->turn->maintenance, maintenance->name);
}

static bool is_out(const struct node *node)
{
    return node->record->turn->phase > NODE_TURN__PHASE__DRAINING;
}

/* Each is ended by a NUL. */
static bool list_nodes(const struct state *state, const char *list, struct text *names,
                       struct error *error)
{
    if (!same(list, ALL_NODES))
        return hostlist_expand(list, names, error);
    TREE_EACH (const struct node, node, &state->nodes)
        if (!node->record->lease)
            text_add(names, node->name, strlen(node->name) + 1);
    return true;
}

struct outcome check_maintenance(const struct state *state, const struct named *before,
                                 const MaintenanceRecord *draft)
{
    struct outcome outcome = done();
    struct text names = {0};

    if (before)
        return same(((const MaintenanceRecord *)before->record)->nodes, draft->nodes)
                   ? done()
                   : refuse(STATUS__READ_ONLY, "its nodes are settled when it is made; unset a "
                                               "node's maintenance to leave it out");
    if (tree_count(&state->maintenances) >= MAX_MAINTENANCES)
        return refuse(STATUS__TOO_LARGE,
                      "a cluster has at most %d maintenances; delete those that are over",
                      MAX_MAINTENANCES);
    if (!list_nodes(state, draft->nodes, &names, &outcome.reason))
        outcome.status = STATUS__BAD_VALUE;
    for (size_t at = 0; at < names.size && !refused(&outcome); at += strlen(names.data + at) + 1) {
        const struct node *node = state_node(state, names.data + at);

        if (!node)
            outcome = refuse(STATUS__UNKNOWN_NODE, "there is no node %.64s", names.data + at);
        else if (node->record->turn)
            outcome =
                refuse(STATUS__BUSY, "node %s is in maintenance %s; let that end, or cancel it",
                       node->name, node->record->turn->maintenance);
    }
    text_free(&names);
    return outcome;
}

void maintenance_begin(struct state *state, const MaintenanceRecord *maintenance)
{
    struct text names = {0};
    struct error unused;

    list_nodes(state, maintenance->nodes, &names, &unused);
    for (size_t at = 0; at < names.size; at += strlen(names.data + at) + 1) {
        struct node *node = state_node(state, names.data + at);

        wire_free(node->record->turn);
        node->record->turn = WIRE_NEW(node_turn);
        wire_set(&node->record->turn->maintenance, maintenance->name);
        catalog_save(state, KIND__NODE, node);
    }
    text_free(&names);
}

static void save_turn(struct state *state, struct node *node)
{
    catalog_save(state, KIND__NODE, node);
    state->changes_for_scheduler++;
    if (state->on_node_work)
        state->on_node_work(state->observer, node, 0);
}

/* With a `comment`, the node stays offline. */
static void end_turn(struct state *state, struct node *node, const char *comment)
{
    NodeRecord *record = node->record;

    if (comment) {
        record->offline = true;
        record->taken_out_ms = state->server->now_ms;
        wire_set(&record->taken_out_by, "maintenance");
        wire_printf(&record->comment, "%s: %s", record->turn->maintenance, comment);
    }
    wire_free(record->turn);
    record->turn = NULL;
    save_turn(state, node);
}

void maintenance_removing(struct state *state, void *maintenance)
{
    TREE_EACH (struct node, node, &state->nodes)
        if (is_of(node, ((struct named *)maintenance)->record))
            end_turn(state, node,
                     is_out(node) ? "it was cancelled in the middle of this node" : NULL);
}

static void enter(struct state *state, struct node *node, NodeTurn__Phase phase)
{
    NodeTurn *turn = node->record->turn;

    if (phase > NODE_TURN__PHASE__DRAINING) {
        turn->since_ms = is_out(node) ? turn->since_ms : state->server->now_ms;
        turn->order = ++state->server->last_order;
        wire_set(&turn->boot, node->record->machine->boot);
    }
    turn->phase = phase;
    save_turn(state, node);
}

/* What is next for a node: a phase, or the end of its turn. */
struct move {
    struct node *node;
    int64_t free_by_ms;
    NodeTurn__Phase phase;
    bool ends;
    const char *failure;
};

struct moves {
    struct move *all;
    size_t count;
    size_t nodes_left;
    int64_t timeout_ms; /* the next */
};

static struct move move_while_out(const struct state *state, const MaintenanceRecord *maintenance,
                                  struct node *node)
{
    static const char *const late[] = {
        [NODE_TURN__PHASE__PROGRAM] = "its program has not ended in time",
        [NODE_TURN__PHASE__REBOOT] = "it has not come back in time",
        [NODE_TURN__PHASE__CHECK] = "it has not passed its health check in time"};
    const NodeRecord *record = node->record;
    const NodeTurn *turn = record->turn;
    bool has_answered = record->agent && record->agent->order_done == turn->order;
    struct move move = {node, .phase = turn->phase};

    if (!record->agent)
        move.failure = "its agent is of a release that cannot do that";
    else if (has_answered && *record->agent->order_failure)
        move.failure = record->agent->order_failure;
    else if (turn->phase == NODE_TURN__PHASE__PROGRAM && has_answered)
        move.phase = maintenance->reboots ? NODE_TURN__PHASE__REBOOT : NODE_TURN__PHASE__CHECK;
    else if (turn->phase == NODE_TURN__PHASE__REBOOT && !same(turn->boot, record->machine->boot))
        move.phase = NODE_TURN__PHASE__CHECK;
    else if (turn->phase == NODE_TURN__PHASE__CHECK && node_is_sound(record))
        move.ends = true;
    else if (state->server->now_ms >= turn->since_ms + 1000 * maintenance->timeout_s)
        move.failure = late[turn->phase];
    move.ends |= move.failure != NULL;
    return move;
}

static int soonest_free_first(const void *left, const void *right)
{
    const struct move *a = left;
    const struct move *b = right;

    return a->free_by_ms != b->free_by_ms ? COMPARE(a->free_by_ms, b->free_by_ms)
                                          : COMPARE(a->node->index, b->node->index);
}

static void add_move(struct moves *moves, struct move move)
{
    if (move.ends || move.phase != move.node->record->turn->phase)
        APPEND(moves->all, moves->count, move);
}

/* The nodes that drain are chosen afresh each time, since jobs end early. One that is down waits.
 */
static struct moves moves_of(const struct state *state, const MaintenanceRecord *maintenance)
{
    NodeTurn__Phase first = maintenance->runs_program ? NODE_TURN__PHASE__PROGRAM
                            : maintenance->reboots    ? NODE_TURN__PHASE__REBOOT
                                                      : NODE_TURN__PHASE__CHECK;
    int64_t places = has_stopped(maintenance) ? 0
                     : maintenance->at_most   ? maintenance->at_most
                                              : INT64_MAX;
    struct moves moves = {.timeout_ms = NEVER}, line = {0};

    TREE_EACH (struct node, node, &state->nodes) {
        if (!is_of(node, maintenance))
            continue;
        moves.nodes_left++;
        if (is_out(node)) {
            places--;
            add_move(&moves, move_while_out(state, maintenance, node));
            moves.timeout_ms =
                MIN(moves.timeout_ms, node->record->turn->since_ms + 1000 * maintenance->timeout_s);
        } else if (node->record->down || (node->jobs > 0 && !maintenance->drains)) {
            add_move(&moves, (struct move){node, .phase = NODE_TURN__PHASE__WAITING});
        } else {
            APPEND(line.all, line.count, ((struct move){node, node_free_by_ms(node)}));
        }
    }
    if (line.count)
        qsort(line.all, line.count, sizeof *line.all, soonest_free_first);
    for (size_t i = 0; i < line.count; i++) {
        line.all[i].phase = (int64_t)i >= places         ? NODE_TURN__PHASE__WAITING
                            : line.all[i].node->jobs > 0 ? NODE_TURN__PHASE__DRAINING
                                                         : first;
        add_move(&moves, line.all[i]);
    }
    free(line.all);
    return moves;
}

int64_t maintenances_due_ms(const struct state *state)
{
    int64_t due_ms = NEVER;

    TREE_EACH (const struct named, object, &state->maintenances) {
        const MaintenanceRecord *maintenance = object->record;
        struct moves moves = maintenance->ended_ms
                                 ? (struct moves){NULL, 0, 1, maintenance->ended_ms + KEPT_MS}
                                 : moves_of(state, maintenance);

        due_ms = MIN(due_ms,
                     moves.count || !moves.nodes_left ? state->server->now_ms : moves.timeout_ms);
        free(moves.all);
    }
    return due_ms;
}

static void make_move(struct state *state, MaintenanceRecord *maintenance, const struct move *move)
{
    const char *name = move->node->name;

    if (move->failure) {
        maintenance->failures++;
        wire_adopt(&maintenance->failed_nodes,
                   hostlist_change(maintenance->failed_nodes, name, true));
        add_event(
            state, "node",
            PHRASE(MAINTENANCE_FAILED, WORD(name), WORD(maintenance->name), WORD(move->failure)));
        end_turn(state, move->node, move->failure);
    } else if (move->ends) {
        maintenance->done++;
        add_event(state, "node", PHRASE(NODE_MAINTAINED, WORD(name), WORD(maintenance->name)));
        end_turn(state, move->node,
                 !maintenance->leaves_offline ? NULL
                 : *maintenance->comment      ? maintenance->comment
                                              : "it is done");
    } else {
        enter(state, move->node, move->phase);
    }
}

static void advance(struct state *state, struct named *object)
{
    MaintenanceRecord *maintenance = object->record;
    struct moves moves = moves_of(state, maintenance);

    for (size_t i = 0; i < MIN(moves.count, (size_t)SLICE_JOBS); i++)
        if (is_out(moves.all[i].node) || !has_stopped(maintenance) ||
            moves.all[i].phase == NODE_TURN__PHASE__WAITING)
            make_move(state, maintenance, &moves.all[i]);
    if (moves.nodes_left == 0) {
        maintenance->ended_ms = state->server->now_ms;
        add_event(state, "node",
                  PHRASE(MAINTENANCE_OVER, WORD(maintenance->name), NUMBER(maintenance->done),
                         NUMBER(maintenance->failures)));
    }
    if (moves.count > 0 || moves.nodes_left == 0)
        catalog_save(state, KIND__MAINTENANCE, object);
    free(moves.all);
}

void maintenances_advance(struct state *state)
{
    for (struct named *next, *object = tree_first(&state->maintenances); object; object = next) {
        int64_t ended_ms = ((const MaintenanceRecord *)object->record)->ended_ms;

        next = tree_after(&state->maintenances, object);
        if (!ended_ms)
            advance(state, object);
        else if (ended_ms + KEPT_MS <= state->server->now_ms)
            catalog_delete(state, KIND__MAINTENANCE, object);
    }
}

MaintenanceOrder *maintenance_order_for(const struct state *state, const struct node *node)
{
    const NodeTurn *turn = node->record->turn;
    bool reboots = turn && turn->phase == NODE_TURN__PHASE__REBOOT &&
                   same(turn->boot, node->record->machine->boot);

    if (!reboots && !(turn && turn->phase == NODE_TURN__PHASE__PROGRAM))
        return NULL;

    const struct named *maintenance = tree_find(&state->maintenances, &turn->maintenance);
    MaintenanceOrder *order = WIRE_NEW(maintenance_order);

    order->number = turn->order;
    order->reboots = reboots;
    order->timeout_s = ((const MaintenanceRecord *)maintenance->record)->timeout_s;
    return order;
}
