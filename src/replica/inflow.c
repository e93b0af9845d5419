/* inflow.c - take in a snapshot. It goes to a file of its own, which replaces the records only when
 * it is whole, synced, and wanted by libraft or for a repair. */
#include <inttypes.h>

#include "base/alloc.h"
#include "base/log.h"
#include "replica/driver.h"

enum {
    ABANDONED_MS = 30000
};

struct inflow {
    struct store *store;
    struct writer writer;
    const struct peer *peer;
    raft_id from;
    raft_term term;
    uint64_t stream;
    bool is_repair;
    uint64_t next_number;
    int64_t active_ms;
    Checkpoint *checkpoint; /* once the last part has come */
    RaftMessage *restart;   /* the start of a new stream, which waits for the writer */
    struct peer *restart_peer;
};

static struct store *open_or_die(const struct replica *replica, const char *name)
{
    struct error error;
    struct store *store = store_open(state_file(replica->host, name).text, &error);

    if (!store)
        die(EXIT_NEEDS_ADMIN, "%s", error.text);
    return store;
}

static void end_inflow(struct replica *replica)
{
    struct inflow *flow = replica->records.inflow;

    if (!flow)
        return;
    if (flow->store)
        store_close(flow->store);
    disk_remove(state_file(replica->host, INCOMING_FILE).text);
    wire_free(flow->checkpoint);
    free(flow);
    replica->records.inflow = NULL;
}

static void on_part_written(struct replica *replica)
{
    struct inflow *flow = replica->records.inflow;
    RaftMessage *restart = flow->restart;
    RaftMessage message = envelope(replica, flow->from, flow->term);
    SnapshotAck ack = SNAPSHOT_ACK__INIT;

    ack.stream = flow->stream;
    message.kind_case = RAFT_MESSAGE__KIND_SNAPSHOT_ACK;
    message.snapshot_ack = &ack;
    send_when_synced(replica, flow->peer->name, &message);

    flow->restart = NULL;
    if (restart)
        inflow_receive(flow->restart_peer, restart);
    wire_free(restart);
}

static void store_part(struct inflow *flow, const SnapshotPart *part)
{
    if (!store_take_part(flow->store, part))
        die(EXIT_FAILURE, "the snapshot from %s is not what it says it is", flow->peer->name);
    if (part->checkpoint)
        flow->checkpoint = wire_copy(part->checkpoint);
    flow->next_number++;
    flow->active_ms = replica_now_ms(flow->writer.replica);
    writer_start(&flow->writer, flow->store,
                 flow->checkpoint ? flow->checkpoint : &(Checkpoint)CHECKPOINT__INIT);
}

void inflow_receive(struct peer *peer, const RaftMessage *message)
{
    struct replica *replica = peer->replica;
    struct inflow *flow = replica->records.inflow;
    const SnapshotPart *part = message->snapshot_part;

    if (part->is_repair ? !replica->records.is_void : message->term < replica->raft.current_term)
        return;
    if (flow && flow->writer.store) {
        if (part->number == 0) {
            wire_free(flow->restart);
            flow->restart = wire_copy(message);
            flow->restart_peer = peer;
        }
        return;
    }
    if (part->number == 0) {
        end_inflow(replica);
        flow = replica->records.inflow = NEW(struct inflow);
        *flow = (struct inflow){open_or_die(replica, INCOMING_FILE),
                                {replica, .done = on_part_written},
                                peer,
                                message->from,
                                message->term,
                                part->stream,
                                part->is_repair};
    }
    if (flow && !flow->checkpoint && flow->stream == part->stream &&
        flow->next_number == part->number)
        store_part(flow, part);
}

static void replace_records(struct replica *replica, struct inflow *flow)
{
    struct error error;

    TREE_EACH (struct peer, peer, &replica->peers)
        outflow_end(peer);
    store_close(flow->store);
    flow->store = NULL;
    store_close(replica->records.store);
    if (!disk_replace(state_file(replica->host, INCOMING_FILE).text,
                      state_file(replica->host, RECORDS_FILE).text, &error))
        die(EXIT_NEEDS_ADMIN, "%s", error.text);

    wire_free(replica->records.saved);
    wire_free(replica->records.applied);
    replica->records.store = open_or_die(replica, RECORDS_FILE);
    replica->records.saved = wire_copy(flow->checkpoint);
    replica->records.applied = wire_copy(flow->checkpoint);
    replica->records.applied_bytes = 0;
    if (!flow->is_repair)
        log_restart(replica, flow->checkpoint->index);
    load_records(replica);
    log_line("installed a snapshot of entry %" PRIu64 " from %s", flow->checkpoint->index,
             flow->peer->name);
}

/* Done in one go, so that no other event finds libraft between the two steps. */
static void install(struct replica *replica, struct inflow *flow)
{
    struct raft_snapshot_metadata offered = metadata_of(flow->checkpoint);
    struct raft_message message = {
        RAFT_INSTALL_SNAPSHOT,
        flow->from,
        flow->peer->name,
        .install_snapshot = {0, flow->term, offered.index, offered.term, offered.configuration,
                             offered.configuration_index},
    };
    struct raft_update update;

    replica_step(replica, (struct raft_event){.type = RAFT_RECEIVE, .receive = {&message}},
                 &update);
    if (!(update.flags & (RAFT_UPDATE_SNAPSHOT)))
        return; /* the log got there first */

    struct raft_event persisted = {
        .type = RAFT_PERSISTED_SNAPSHOT,
        .persisted_snapshot = {update.snapshot.metadata, .last = true},
    };

    replace_records(replica, flow);
    replica_step(replica, persisted, &update);
}

static bool is_wanted(const struct replica *replica, const struct inflow *flow)
{
    return (flow->is_repair || flow->term >= replica->raft.current_term) &&
           replica_now_ms(replica) - flow->active_ms <= ABANDONED_MS;
}

/* A repair leaves the log as it is, which must therefore reach the snapshot. */
static bool can_install(const struct replica *replica, const struct inflow *flow)
{
    return flow->checkpoint && !replica->records.writer.store && !replica->records.backup &&
           (!flow->is_repair || flow->checkpoint->index <= replica->records.applied->index);
}

void inflow_settle(struct replica *replica)
{
    struct inflow *flow = replica->records.inflow;

    if (!flow || flow->writer.store)
        return;
    if (!is_wanted(replica, flow)) {
        end_inflow(replica);
    } else if (can_install(replica, flow)) {
        (flow->is_repair ? replace_records : install)(replica, flow);
        end_inflow(replica);
    }
}
