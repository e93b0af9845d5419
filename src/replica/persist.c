/* persist.c - make term, vote and entries durable before anything that depends on them is sent.
 *
 * One flush runs at a time, and whatever gathers meanwhile goes into the next. libraft itself holds
 * back what depends on entries; what depends on the ballot or the members is held back here. */
#include <assert.h>
#include <sys/param.h>
#include <utlist.h>

#include "base/alloc.h"
#include "base/log.h"
#include "replica/driver.h"

struct held {
    char *name;
    RaftMessage *message;
    struct held *prev, *next;
};

static void write_store(void *context)
{
    struct writer *writer = context;

    writer->ok = store_write(writer->store, &writer->error);
}

static void on_written(void *context)
{
    struct writer *writer = context;
    struct replica *replica = writer->replica; /* `done` may free the writer */

    /* After a failed sync nobody knows what the disk holds, so there is no trying again. */
    if (!writer->ok)
        die(EXIT_NEEDS_ADMIN,
            "%s. This head steps aside; start it again when the disk has room and works",
            writer->error.text);
    store_end_flush(writer->store);
    writer->store = NULL;
    writer->done(replica);
    replica_settle(replica);
}

void writer_start(struct writer *writer, struct store *store, const void *note)
{
    assert(!writer->store);
    writer->store = store;
    store_begin_flush(store, note);
    loop_offload(writer->replica->host->loop, write_store, on_written, writer);
}

static bool ballot_is_synced(const struct replica *replica)
{
    const Ballot *synced = &replica->log.synced_ballot;

    return synced->term == replica->raft.current_term &&
           synced->voted_for == replica->raft.voted_for;
}

/* Raft lets a leader send an entry before its own disk has it. That will not do for a change of
 * members: a lone head could give its partner a vote, forget it in a crash, and lead alone while
 * the partner takes over. */
static bool may_send(const struct replica *replica, raft_index stored)
{
    return ballot_is_synced(replica) && replica->raft.configuration_uncommitted_index <= stored;
}

static void flush(void *context)
{
    struct replica *replica = context;
    struct store *store = replica->log.journal.store;
    Ballot *ballot = &replica->log.flushing_ballot;

    if (replica->log.writer.store ||
        (ballot_is_synced(replica) && store_unflushed_bytes(store) == 0))
        return;
    *ballot = (Ballot)BALLOT__INIT;
    ballot->member_id = replica->raft.id;
    ballot->term = replica->raft.current_term;
    ballot->voted_for = replica->raft.voted_for;
    replica->log.flushing_index = replica->log.journal.last;
    replica->log.flush_began_ms = loop_now_ms(replica->host->loop);
    writer_start(&replica->log.writer, store, ballot);
}

static void transmit(const struct replica *replica, const char *name, RaftMessage *message)
{
    const struct peer *peer = peer_find(replica, name);

    if (peer_can_take(peer))
        link_send(peer->out, &MESSAGE(RAFT, raft, message));
}

void send_when_synced(struct replica *replica, const char *name, RaftMessage *message)
{
    if (may_send(replica, replica->raft.last_stored)) {
        transmit(replica, name, message);
        return;
    }

    struct held *held = NEW(struct held);

    *held = (struct held){copy_string(name), wire_copy(message)};
    DL_APPEND(replica->log.held, held);
}

static void on_flushed(struct replica *replica)
{
    raft_index stored = MAX(replica->log.flushing_index, replica->raft.last_stored);

    replica->log.last_flush_took_ms =
        loop_now_ms(replica->host->loop) - replica->log.flush_began_ms;
    replica->log.synced_ballot = replica->log.flushing_ballot;
    for (struct held *held; may_send(replica, stored) && (held = replica->log.held);) {
        DL_DELETE(replica->log.held, held);
        transmit(replica, held->name, held->message);
        wire_free(held->message);
        free(held->name);
        free(held);
    }
    if (replica->log.flushing_index > replica->raft.last_stored) {
        struct raft_event event = {.type = RAFT_PERSISTED_ENTRIES,
                                   .persisted_entries = {replica->log.flushing_index}};

        replica_step(replica, event, &(struct raft_update){0});
    }
    flush(replica);
}

void log_init(struct replica *replica)
{
    replica->log.writer = (struct writer){replica, .done = on_flushed};
    timer_init(&replica->log.flush, replica->host->loop, flush, replica);
}

void log_store(struct replica *replica, const struct raft_update *update)
{
    if (update->flags & (RAFT_UPDATE_ENTRIES)) {
        raft_index first = update->entries.index;

        /* If these replace entries that are being flushed, that flush no longer makes their indexes
         * durable. */
        replica->log.flushing_index = MIN(replica->log.flushing_index, first - 1);
        for (unsigned i = 0; i < update->entries.n; i++) {
            const struct raft_entry *entry = &update->entries.batch[i];

            journal_put(&replica->log.journal, first + i,
                        (struct journal_entry){
                            entry->term, (uint8_t)entry->type, {entry->buf.base, entry->buf.len}});
        }
        if (update->entries.batch == &replica->raft.barrier)
            raft_free(replica->raft.barrier.batch);
    }
    if (!ballot_is_synced(replica) || store_unflushed_bytes(replica->log.journal.store) > 0)
        timer_within(&replica->log.flush, 0);
}

void log_restart(struct replica *replica, raft_index last)
{
    replica->log.flushing_index = 0;
    journal_restart(&replica->log.journal, last);
}
