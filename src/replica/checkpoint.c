/* checkpoint.c - write the records behind, and drop the log that they cover. A checkpoint is also
 * the snapshot: nothing is ever serialized whole. */
#include <sys/param.h>

#include "base/alloc.h"
#include "replica/driver.h"

enum {
    CHECKPOINT_BYTES = 8 << 20, /* of entries, or of changed records, however few the entries */
    TRAILING_BYTES = 16 << 20,
    STRAGGLER_FACTOR = 16, /* a head that is catching up may hold back this much more of the log */
};

void checkpoint_if_due(struct replica *replica)
{
    uint64_t entries = replica->records.applied->index - replica->records.saved->index;
    size_t bytes =
        MAX(replica->records.applied_bytes, store_unflushed_bytes(replica->records.store));

    bool due = entries >= (uint64_t)replica->policy.checkpoint_entries ||
               bytes >= CHECKPOINT_BYTES ||
               replica->records.saved->index < replica->records.wanted_index;

    /* If the head crashes while it writes a backup, it must apply that entry again, and so begin
     * the backup again. */
    if (replica->records.writer.store || entries == 0 || !due || replica->records.is_mid_entry ||
        replica->records.is_void || replica->records.backup)
        return;
    replica->records.flushing = wire_copy(replica->records.applied);
    replica->records.applied_bytes = 0;
    writer_start(&replica->records.writer, replica->records.store, replica->records.flushing);
}

bool checkpoint_has(struct replica *replica, raft_index index)
{
    if (replica->records.saved->index >= index)
        return true;
    replica->records.wanted_index = replica->records.applied->index;
    checkpoint_if_due(replica);
    return false;
}

struct snapshot *replica_snapshot(struct replica *replica, uint64_t index)
{
    return checkpoint_has(replica, index) ? snapshot_open(replica->records.store) : NULL;
}

/* The oldest entry that some head is known to need, or to need the term of. */
static raft_index oldest_needed(const struct replica *replica, raft_index limit)
{
    TREE_EACH (const struct peer, peer, &replica->peers) {
        raft_index needed = outflow_index(peer);

        if (!needed && is_raft_leader(replica) && peer_in_touch(peer))
            needed = member_match(replica, peer->id);
        if (needed)
            limit = MIN(limit, needed);
    }
    return limit;
}

static raft_index first_to_keep(const struct replica *replica, raft_index checkpoint)
{
    const struct journal *journal = &replica->log.journal;
    raft_index needed = oldest_needed(replica, checkpoint);
    raft_index first = checkpoint;

    for (size_t bytes = 0; first > journal->first; first--) {
        uint64_t factor = first > needed ? STRAGGLER_FACTOR : 1;

        bytes += journal_get(journal, first - 1).data.size;
        if (checkpoint - first >= factor * (uint64_t)replica->policy.checkpoint_entries ||
            bytes > factor * TRAILING_BYTES)
            break;
    }
    /* libraft must still know the entries whose flush it has yet to hear of. */
    return MAX(journal->first, MIN(first, replica->raft.last_stored));
}

static void on_saved(struct replica *replica)
{
    wire_free(replica->records.saved);
    replica->records.saved = replica->records.flushing;
    replica->records.flushing = NULL;

    raft_index index = replica->records.saved->index;
    raft_index first = first_to_keep(replica, index);
    struct raft_event event = {
        .type = RAFT_SNAPSHOT,
        .snapshot = {metadata_of(replica->records.saved), (unsigned)(index + 1 - first)},
    };

    journal_compact(&replica->log.journal, first);
    replica_step(replica, event, &(struct raft_update){0});
}

void checkpoint_init(struct replica *replica)
{
    replica->records.writer = (struct writer){replica, .done = on_saved};
}
