/* applier.c - apply what is committed, for a few milliseconds of each turn of the loop. */

#include "replica/driver.h"

#include <stdlib.h>

enum {
    SHARE_MS = 8
};

static void go_on(void *replica)
{
    replica_settle(replica);
}

void applier_init(struct replica *replica)
{
    timer_init(&replica->records.breather, replica->host->loop, go_on, replica);
}

static void note_hash(struct replica *replica)
{
    replica->records.hash = store_digest(replica->records.store);
    audit_note_hash(replica);
}

void load_records(struct replica *replica)
{
    replica->records.is_mid_entry = replica->records.is_void = false;
    audit_forget(replica);
    replica->handlers->load(replica->context, store_records(replica->records.store));
    note_hash(replica);
}

/* libraft must hear of this at once, however far the state is behind: it can roll back only to a
 * change of members that it knows to be committed. */
static void confirm_members(struct replica *replica)
{
    raft_index index = replica->raft.configuration_uncommitted_index;

    if (!index || index > replica->raft.commit_index)
        return;

    struct raft_event event = {
        .type = RAFT_CONFIGURATION,
        .configuration = {index, decode_members(journal_get(&replica->log.journal, index).data)}};

    replica_step(replica, event, &(struct raft_update){0});
}

static void apply_members(struct replica *replica, raft_index index, struct bytes encoded)
{
    Checkpoint *applied = replica->records.applied;

    free(applied->members.data);
    applied->members = wire_copy_bytes(encoded);
    applied->members_index = index;
    replica->records.wanted_index = index; /* so that after a restart it is known to be committed */
}

static void begin_entry(struct replica *replica)
{
    raft_index index = replica->records.applied->index + 1;
    struct journal_entry entry = journal_get(&replica->log.journal, index);

    replica->records.next = (struct begun_entry){entry.term, entry.type == RAFT_CHANGE};
    replica->records.applied_bytes += entry.data.size;
    if (entry.type == RAFT_CHANGE)
        apply_members(replica, index, entry.data);
    if (entry.type == RAFT_COMMAND && !replica->records.is_void) {
        replica->handlers->begin_entry(replica->context, index, entry.data);
        replica->records.is_mid_entry = true;
    }
}

static void end_entry(struct replica *replica)
{
    replica->records.applied->index++;
    replica->records.applied->term = replica->records.next.term;
    if (!replica->records.is_void)
        note_hash(replica);
    if (replica->records.next.changes_members)
        replica->handlers->members_changed(replica->context);
    checkpoint_if_due(replica);
}

void apply_committed(struct replica *replica)
{
    int64_t until_ms = replica_now_ms(replica) + SHARE_MS;

    confirm_members(replica);
    /* A follower's commit index can move back a little; what is applied stays applied. */
    while ((replica->records.is_mid_entry ||
            replica->records.applied->index < replica->raft.commit_index) &&
           !timer_is_set(&replica->records.breather)) {
        if (replica->records.is_mid_entry)
            replica->records.is_mid_entry = replica->handlers->apply_step(replica->context);
        else
            begin_entry(replica);
        if (!replica->records.is_mid_entry)
            end_entry(replica);
        if (replica_now_ms(replica) >= until_ms)
            timer_set(&replica->records.breather, 0);
    }
}
