/* outflow.c - stream the last checkpoint to a head that the log can no longer help, or that has
 * asked for a repair.
 *
 * One part is on its way at a time, so a heartbeat never queues behind more than that. libraft asks
 * for a snapshot again at every heartbeat until the follower has one; a stream just carries on. */
#include <inttypes.h>

#include "base/alloc.h"
#include "base/log.h"
#include "replica/driver.h"

enum {
    STALLED_MS = 10000
};

struct outflow {
    raft_id to;
    raft_term term;
    uint64_t stream;
    Checkpoint *checkpoint;
    struct snapshot *snapshot; /* NULL once the last part is sent */
    int64_t active_ms;
    bool is_repair; /* which any head may send, in any term */
};

static void send_part(struct peer *peer)
{
    struct outflow *flow = peer->outflow;
    RaftMessage message = envelope(peer->replica, flow->to, flow->term);
    SnapshotPart *part = snapshot_next_part(flow->snapshot);

    part->stream = flow->stream;
    part->is_repair = flow->is_repair;
    message.kind_case = RAFT_MESSAGE__KIND_SNAPSHOT_PART;
    message.snapshot_part = part;
    send_when_synced(peer->replica, peer->name, &message);
    flow->active_ms = replica_now_ms(peer->replica);

    if (part->checkpoint) {
        snapshot_close(flow->snapshot);
        flow->snapshot = NULL;
    }
    wire_free(part);
}

void outflow_ensure(struct peer *peer, raft_id to, bool is_repair)
{
    struct replica *replica = peer->replica;

    outflow_check(peer);
    /* A head asks for a repair only while it is being sent nothing. */
    if (is_repair && peer->outflow && peer->outflow->is_repair)
        outflow_end(peer);
    if (peer->outflow || replica->records.is_void)
        return;

    struct outflow *flow = peer->outflow = NEW(struct outflow);

    *flow =
        (struct outflow){to, replica->raft.current_term, loop_random(replica->host->loop),
                         .snapshot = snapshot_open(replica->records.store), .is_repair = is_repair};
    flow->checkpoint = snapshot_note(flow->snapshot, &checkpoint__descriptor);
    log_line("sending %s a snapshot of entry %" PRIu64, peer->name, flow->checkpoint->index);
    send_part(peer);
}

void outflow_acknowledged(struct peer *peer, const SnapshotAck *ack)
{
    outflow_check(peer);
    if (peer->outflow && peer->outflow->stream == ack->stream && peer->outflow->snapshot)
        send_part(peer);
}

static bool is_needed(const struct replica *replica, const struct outflow *flow)
{
    if (flow->is_repair)
        return flow->snapshot;
    return is_raft_leader(replica) && flow->term == replica->raft.current_term &&
           member_match(replica, flow->to) < flow->checkpoint->index;
}

void outflow_check(struct peer *peer)
{
    const struct outflow *flow = peer->outflow;

    if (flow && (!is_needed(peer->replica, flow) ||
                 replica_now_ms(peer->replica) - flow->active_ms > STALLED_MS))
        outflow_end(peer);
}

void outflow_end(struct peer *peer)
{
    struct outflow *flow = peer->outflow;

    if (!flow)
        return;
    if (flow->snapshot)
        snapshot_close(flow->snapshot);
    wire_free(flow->checkpoint);
    free(flow);
    peer->outflow = NULL;
}

raft_index outflow_index(const struct peer *peer)
{
    return peer->outflow ? peer->outflow->checkpoint->index : 0;
}
