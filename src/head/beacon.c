#include "head/beacon.h"

#include "base/alloc.h"
#include "model/node.h"

enum {
    PINGS_BEFORE_DOWN = 4
};

static void add_member(Beacon *beacon, const struct head *head, const HeadRecord *record)
{
    struct member_status status = replica_member(head->replica, record->name);
    MemberView *member = WIRE_NEW(member_view);

    member->head = wire_copy(record);
    member->voter = status.voter;
    member->in_touch = status.in_touch;
    APPEND(beacon->members, beacon->n_members, member);
}

static void add_node(Beacon *beacon, const struct node *node)
{
    NodeView *view = WIRE_NEW(node_view);

    wire_set(&view->name, node->name);
    wire_set(&view->state, node_state_name(node));
    view->pid = node->record->machine->pid;
    APPEND(beacon->nodes, beacon->n_nodes, view);
}

Beacon *beacon_new(const struct head *head, bool with_nodes)
{
    struct replica_status status = replica_status(head->replica);
    const ServerRecord *server = head->state->server;
    Beacon *beacon = WIRE_NEW(beacon);

    wire_set(&beacon->role, status.role);
    beacon->leading = head->leading;
    beacon->term = status.term;
    beacon->pid = head->host->pid;
    beacon->applied_index = status.applied_index;
    beacon->state_hash = status.digest;
    beacon->ping_interval_ms = 1000 * server->node_down_after_s / PINGS_BEFORE_DOWN;
    for (size_t i = 0; i < server->n_heads; i++)
        add_member(beacon, head, server->heads[i]);
    if (with_nodes)
        TREE_EACH (const struct node, node, &head->state->nodes)
            add_node(beacon, node);
    return beacon;
}
