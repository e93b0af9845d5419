/* checkpoint.c - apply what is committed, write the records behind, and drop the log that they
 * cover. A checkpoint is also the snapshot: nothing is ever serialized whole. */
#include <sys/param.h>

#include "base/alloc.h"
#include "replica/driver.h"

enum {
    CHECKPOINT_BYTES = 8 << 20, /* of entries, or of changed records, however few the entries */
    TRAILING_BYTES = 16 << 20,
    STRAGGLER_FACTOR = 16, /* a head that is catching up may hold back this much more of the log */
};

static void apply_members(struct replica *replica, raft_index index, struct bytes encoded)
{
    Checkpoint *applied = replica->records.applied;

    free(applied->members.data);
    applied->members = wire_copy_bytes(encoded);
    applied->members_index = index;

    struct raft_event event = {.type = RAFT_CONFIGURATION,
                               .configuration = {index, decode_members(encoded)}};

    replica_step(replica, event, &(struct raft_update){0});
    replica->records.wanted_index = index; /* so that after a restart it is known to be committed */
    replica->handlers->members_changed(replica->context);
}

void apply_committed(struct replica *replica)
{
    Checkpoint *applied = replica->records.applied;

    /* A follower's commit index can move back a little; what is applied stays applied. */
    while (applied->index < replica->raft.commit_index) {
        struct journal_entry entry = journal_get(&replica->log.journal, ++applied->index);

        applied->term = entry.term;
        replica->records.applied_bytes += entry.data.size;
        if (entry.type == RAFT_COMMAND)
            replica->handlers->apply(replica->context, applied->index, entry.data);
        else if (entry.type == RAFT_CHANGE)
            apply_members(replica, applied->index, entry.data);
    }
}

void checkpoint_if_due(struct replica *replica)
{
    uint64_t entries = replica->records.applied->index - replica->records.saved->index;
    size_t bytes =
        MAX(replica->records.applied_bytes, store_unflushed_bytes(replica->records.store));

    bool due = entries >= (uint64_t)replica->policy.checkpoint_entries ||
               bytes >= CHECKPOINT_BYTES ||
               replica->records.saved->index < replica->records.wanted_index;

    if (replica->records.writer.store || entries == 0 || !due)
        return;
    replica->records.flushing = wire_copy(replica->records.applied);
    replica->records.applied_bytes = 0;
    writer_start(&replica->records.writer, replica->records.store, replica->records.flushing);
}

struct snapshot *replica_snapshot(struct replica *replica, uint64_t index)
{
    if (replica->records.saved->index >= index)
        return snapshot_open(replica->records.store);
    replica->records.wanted_index = replica->records.applied->index;
    checkpoint_if_due(replica);
    return NULL;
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
