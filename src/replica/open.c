/* open.c - found a cluster, or pick up from what a head has on disk. */
#include <inttypes.h>

#include "base/alloc.h"
#include "base/log.h"
#include "replica/driver.h"

/* Not 1: libraft would offer a new member that entry, which never existed, and not a snapshot. */
enum {
    FIRST_INDEX = 2
};

/* For a head that has yet to be sent the cluster's own. */
static const struct replica_policy first_policy = {.election_timeout_ms = 1000,
                                                   .checkpoint_entries = 1024};

struct path state_file(const struct host *host, const char *name)
{
    return path_in(path_in(host->config.directory, STATE_DIRECTORY).text, name);
}

struct raft_configuration decode_members(struct bytes encoded)
{
    struct raft_buffer buffer = {(void *)encoded.data, encoded.size};
    struct raft_configuration members;

    if (raft_configuration_decode(&buffer, &members) != 0)
        die(EXIT_FAILURE, "cannot read the list of members");
    return members;
}

struct raft_snapshot_metadata metadata_of(const Checkpoint *checkpoint)
{
    return (struct raft_snapshot_metadata){checkpoint->index, checkpoint->term,
                                           decode_members(bytes_of(checkpoint->members)),
                                           checkpoint->members_index};
}

static raft_id new_id(const struct host *host)
{
    return loop_random(host->loop) | 1;
}

/* Starts the log afresh under an id that no member has had. */
static bool become_new_member(const struct host *host, struct journal *journal, Ballot *ballot,
                              struct error *error)
{
    *ballot = (Ballot)BALLOT__INIT;
    ballot->member_id = new_id(host);
    journal_restart(journal, 0);
    return store_flush(journal->store, ballot, error);
}

static bool write_first_checkpoint(const struct host *host, struct store *store, raft_id self,
                                   uint64_t term, struct error *error)
{
    struct raft_server server = {self, lend(host->identity->name), RAFT_VOTER};
    struct text members = encode_members(&(struct raft_configuration){&server, 1});
    Checkpoint checkpoint = CHECKPOINT__INIT;

    checkpoint.cluster_id = new_id(host);
    checkpoint.index = checkpoint.members_index = FIRST_INDEX;
    checkpoint.term = term;
    checkpoint.members = lend_bytes(text_bytes(&members));

    bool ok = store_flush(store, &checkpoint, error);

    text_free(&members);
    return ok;
}

static bool build_state(const struct host *host, const char *directory, uint64_t term,
                        replica_fill_fn *fill, void *context, struct error *error)
{
    struct store *store = NULL;
    struct journal journal = {0};
    Ballot ballot;
    bool ok = make_directory(directory, 0700, error) &&
              (store = store_open(path_in(directory, RECORDS_FILE).text, error)) &&
              fill(context, store, error) &&
              journal_open(&journal, path_in(directory, LOG_FILE).text, error) &&
              become_new_member(host, &journal, &ballot, error) &&
              write_first_checkpoint(host, store, ballot.member_id, term, error);

    if (journal.store)
        store_close(journal.store);
    if (store)
        store_close(store);
    return ok;
}

bool replica_found(struct host *host, uint64_t term, bool replace, replica_fill_fn *fill,
                   void *context, struct error *error)
{
    struct path state = path_in(host->config.directory, STATE_DIRECTORY);
    struct path draft = path_in(host->config.directory, STATE_DIRECTORY ".new");

    if (!replace && file_exists(state_file(host, RECORDS_FILE).text))
        return fail(error, "%s holds a head's state already; a new cluster needs it empty",
                    state.text);
    remove_tree(draft.text);

    bool ok = build_state(host, draft.text, term, fill, context, error) &&
              (!replace || set_aside(state.text, error)) &&
              rename_durably(draft.text, state.text, error);

    remove_tree(draft.text);
    return ok;
}

/* A checkpoint can be ahead of the log: it may hold entries that others made durable first, or come
 * from a snapshot that replaced the log. Then the log has nothing to add. */
static void align_log(const struct host *host, struct journal *journal,
                      const Checkpoint *checkpoint)
{
    uint64_t index = checkpoint->index;

    if (journal->first <= journal->last && journal->first > index + 1)
        disk_damaged(state_file(host, RECORDS_FILE).text, "it is older than the log beside it");
    if (journal->last < index ||
        (journal->first <= index && journal_get(journal, index).term != checkpoint->term))
        journal_restart(journal, index);
}

static bool open_files(struct replica *replica, struct error *error)
{
    const struct host *host = replica->host;
    struct journal *journal = &replica->log.journal;

    if (!make_directory(path_in(host->config.directory, STATE_DIRECTORY).text, 0700, error))
        return false;
    disk_remove(state_file(host, INCOMING_FILE).text);
    replica->records.store = store_open(state_file(host, RECORDS_FILE).text, error);
    if (!replica->records.store || !journal_open(journal, state_file(host, LOG_FILE).text, error))
        return false;

    Checkpoint *checkpoint = store_note(replica->records.store, &checkpoint__descriptor);
    Ballot *ballot = store_note(journal->store, &ballot__descriptor);
    bool ok = true;

    /* A head that has lost either file may have voted or acknowledged entries, and no longer know
     * it. */
    if (checkpoint && ballot) {
        replica->log.synced_ballot = *ballot;
    } else {
        log_line("this head has no state of its own, and waits to be taken in as a new member");
        ok = become_new_member(host, journal, &replica->log.synced_ballot, error);
    }
    wire_free(ballot);
    replica->records.saved = checkpoint ? checkpoint : WIRE_NEW(checkpoint);
    replica->records.applied = wire_copy(replica->records.saved);
    align_log(host, journal, replica->records.saved);
    return ok;
}

struct replica *replica_open(struct host *host, const struct replica_handlers *handlers,
                             void *context, struct error *error)
{
    struct replica *replica = NEW(struct replica);

    *replica = (struct replica){host, handlers, context, .peers = TREE(struct peer, link, by_name)};
    replica_timers_init(replica);
    vacancy_init(replica);
    log_init(replica);
    checkpoint_init(replica);
    applier_init(replica);
    if (!open_files(replica, error) ||
        raft_init(&replica->raft, NULL, NULL, replica->log.synced_ballot.member_id,
                  host->identity->name) != 0) {
        free(replica);
        return NULL;
    }
    raft_seed(&replica->raft, (unsigned)loop_random(host->loop));
    raft_set_pre_vote(&replica->raft, true);
    raft_set_heartbeat_timeout(&replica->raft, 0);
    replica_set_policy(replica, &first_policy);
    return replica;
}

void replica_start(struct replica *replica)
{
    const struct journal *journal = &replica->log.journal;
    const Checkpoint *checkpoint = replica->records.saved;
    const Ballot *ballot = &replica->log.synced_ballot;
    unsigned count = (unsigned)(journal->last + 1 - journal->first);
    struct raft_entry *entries = NEW_ARRAY(struct raft_entry, count);
    struct raft_snapshot_metadata metadata;
    struct raft_event event = {
        .type = RAFT_START,
        .start = {ballot->term, ballot->voted_for, NULL, journal->first, entries, count},
    };

    peers_follow(replica, replica->host->config.heads, replica->host->config.head_count);
    audit_init(replica);
    load_records(replica);

    for (unsigned i = 0; i < count; i++) {
        struct journal_entry entry = journal_get(journal, journal->first + i);

        entries[i] =
            (struct raft_entry){entry.term, entry.type, {(void *)entry.data.data, entry.data.size}};
    }
    if (checkpoint->index) {
        metadata = metadata_of(checkpoint);
        event.start.metadata = &metadata;
    }
    /* If a term's ballot never reached the disk, this head sent no message in that term. */
    if (ballot->term < checkpoint->term) {
        event.start.term = checkpoint->term;
        event.start.voted_for = 0;
    }
    log_line("starting from the checkpoint at entry %" PRIu64 ", with the log up to %" PRIu64,
             checkpoint->index, journal->last);
    replica_step(replica, event, &(struct raft_update){0});
    free(entries);
    replica_settle(replica);
}
