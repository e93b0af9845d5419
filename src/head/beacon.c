#include "head/beacon.h"

#include "base/alloc.h"
#include "base/version.h"
#include "head/sessions.h"
#include "head/takeover.h"
#include "model/placement/node_state.h"

enum {
    MAX_NODES_OF_FOLLOWER = 1000, /* more are left to the leader to list */
    PINGS_BEFORE_DOWN = 4,
    EXPIRY_WARNING_DAYS = 90,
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

static void add_if_expiring(Beacon *beacon, const struct head *head, const struct identity *host)
{
    if (host->expires_ms - head_now_ms(head) > EXPIRY_WARNING_DAYS * DAY_MS)
        return;

    Expiry *expiry = WIRE_NEW(expiry);

    wire_set(&expiry->host, host->name);
    expiry->time_ms = host->expires_ms;
    APPEND(beacon->expiring, beacon->n_expiring, expiry);
}

struct survey {
    Beacon *beacon;
    const struct head *head;
};

static void add_session(void *context, void *session)
{
    const struct survey *survey = context;
    const struct identity *peer = ((const struct session *)session)->peer;
    const char *detour = ((const struct session *)session)->detour;

    if (!role_speaks_raft(peer->role))
        add_if_expiring(survey->beacon, survey->head, peer);
    if (detour)
        APPEND(survey->beacon->detours, survey->beacon->n_detours,
               format_string("%s=%s", peer->name, detour));
}

static void add_survey(Beacon *beacon, const struct head *head, const struct replica_status *status)
{
    const ServerRecord *server = head->state->server;
    const char *trouble = takeover_trouble(head->takeover);
    size_t count = tree_count(&head->state->nodes);
    bool leaves_nodes = count > MAX_NODES_OF_FOLLOWER && replica_follows(head->replica);

    beacon->cluster_id = status->cluster_id;
    beacon->leaving = status->leaving;
    beacon->linked_nodes = (int64_t)sessions_of_nodes(head->sessions);
    beacon->version = head->host->newest_format;
    beacon->format_in_use = server->version;
    beacon->state_differs = status->differs;
    beacon->effort = wire_copy(&head->effort);
    wire_set(&beacon->release, MUSTER_VERSION);
    wire_set(&beacon->trouble, *trouble ? trouble : replica_trouble(head->replica));
    for (size_t i = 0; i < server->n_divergences; i++)
        APPEND(beacon->divergences, beacon->n_divergences, wire_copy(server->divergences[i]));
    for (size_t i = 0; !leaves_nodes && i < count; i++)
        add_node(beacon, head->state->roster[i]);
    add_if_expiring(beacon, head, head->host->identity);
    tree_visit(sessions_all(head->sessions), add_session, &(struct survey){beacon, head});
}

Beacon *beacon_new(const struct head *head, bool for_survey)
{
    struct replica_status status = replica_status(head->replica);
    const ServerRecord *server = head->state->server;
    Beacon *beacon = WIRE_NEW(beacon);

    wire_set(&beacon->role, status.role);
    beacon->leading = head->leading;
    beacon->term = status.term;
    beacon->node_count = (int64_t)tree_count(&head->state->nodes);
    beacon->pid = head->host->pid;
    beacon->applied_index = status.applied_index;
    beacon->state_hash = status.digest;
    beacon->ping_interval_ms = 1000 * server->node_down_after_s / PINGS_BEFORE_DOWN;
    for (size_t i = 0; i < server->n_heads; i++)
        add_member(beacon, head, server->heads[i]);
    for (size_t i = 0; i < server->n_revoked_heads; i++)
        APPEND(beacon->revoked_heads, beacon->n_revoked_heads, server->revoked_heads[i]);
    if (for_survey)
        add_survey(beacon, head, &status);
    return beacon;
}
