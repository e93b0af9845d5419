/* receive.c - hand other heads' messages to libraft, and keep from it those that it mishandles. */
#include <sys/param.h>

#include "base/alloc.h"
#include "replica/driver.h"

enum {
    VOTE_RESULT_VERSION = 2
}; /* the first whose pre_vote libraft believes */

void deliver(struct replica *replica, raft_id from, const char *name, struct raft_message message)
{
    struct raft_update update;

    message.server_id = from;
    message.server_address = name;
    replica_step(replica, (struct raft_event){.type = RAFT_RECEIVE, .receive = {&message}},
                 &update);

    /* libraft frees a batch unless it has asked us to store some of it. */
    if (message.type == RAFT_APPEND_ENTRIES && (update.flags & (RAFT_UPDATE_ENTRIES)))
        raft_free(message.append_entries.entries[0].batch);
}

static void deliver_run(struct replica *replica, raft_id from, const char *name,
                        struct raft_append_entries args, LogEntry *const *entries)
{
    void *batch = args.n_entries ? must(raft_malloc(1)) : NULL;

    args.entries = NEW_ARRAY(struct raft_entry, args.n_entries);
    for (unsigned i = 0; i < args.n_entries; i++)
        args.entries[i] = (struct raft_entry){entries[i]->term,
                                              entries[i]->type,
                                              {entries[i]->data.data, entries[i]->data.len},
                                              batch};
    deliver(replica, from, name,
            (struct raft_message){RAFT_APPEND_ENTRIES, .append_entries = args});
    free(args.entries);
    replica_settle(replica);
}

void deliver_entries(struct replica *replica, raft_id from, const char *name, raft_term term,
                     const AppendEntries *append)
{
    const Checkpoint *saved = replica->records.saved;
    struct raft_append_entries args = {0, term, append->prev_index, append->prev_term,
                                       append->commit_index};
    size_t next = 0;

    /* libraft rejects entries that follow one which it has compacted, and that can trip an
     * assertion in the leader. What a checkpoint covers is committed, and so known to match. */
    if (args.prev_log_index < saved->index) {
        next = MIN(append->n_entries, saved->index - args.prev_log_index);
        args.prev_log_index = saved->index;
        args.prev_log_term = saved->term;
    }

    /* libraft takes a change of members to be the first entry of its message, and can roll back
     * only to a change that has been applied. So we split messages: each change begins one, and the
     * message before it commits the previous change. */
    for (bool first = true; first || next < append->n_entries; first = false) {
        size_t end = next + !first;

        while (end < append->n_entries && append->entries[end]->type != RAFT_CHANGE)
            end++;
        args.n_entries = (unsigned)(end - next);
        deliver_run(replica, from, name, args, args.n_entries ? append->entries + next : NULL);
        if (end > next) {
            args.prev_log_index += args.n_entries;
            args.prev_log_term = append->entries[end - 1]->term;
        }
        next = end;
    }
}

static bool is_well_formed(const AppendEntries *append, raft_term term)
{
    raft_term previous = append->prev_term;

    for (size_t i = 0; i < append->n_entries; i++) {
        const LogEntry *entry = append->entries[i];

        if (entry->term < MAX(previous, 1) || entry->type < RAFT_COMMAND ||
            entry->type > RAFT_CHANGE)
            return false;
        previous = entry->term;
    }
    return previous <= term && (append->prev_index == 0) == (append->prev_term == 0);
}

static void receive_append(struct peer *peer, const RaftMessage *message)
{
    struct replica *replica = peer->replica;

    /* libraft's own answer to an old leader has an unset index, which that head may take for an
     * acknowledgement if it has been elected again. */
    if (message->term < replica->raft.current_term) {
        send_raft_message(replica,
                          &(struct raft_message){
                              RAFT_APPEND_ENTRIES_RESULT,
                              message->from,
                              peer->name,
                              .append_entries_result = {.term = replica->raft.current_term},
                          });
    } else if (is_well_formed(message->append, message->term)) {
        replica->known_commit = MAX(replica->known_commit, message->append->commit_index);
        deliver_entries(replica, message->from, peer->name, message->term, message->append);
    }
}

static void receive_append_result(struct peer *peer, const RaftMessage *message)
{
    const AppendResult *result = message->append_result;
    raft_index match = member_match(peer->replica, message->from);
    raft_index last = result->last_index;

    /* libraft asserts that no rejection contradicts what is known to match, but a late one can. */
    if (result->rejected && message->term == peer->replica->raft.current_term) {
        if (result->rejected <= match)
            return;
        last = MAX(last, match);
    }
    deliver(peer->replica, message->from, peer->name,
            (struct raft_message){
                RAFT_APPEND_ENTRIES_RESULT,
                .append_entries_result = {0, message->term, result->rejected, last},
            });
}

static void receive_request_vote(struct peer *peer, const RaftMessage *message)
{
    const RequestVote *request = message->request_vote;
    struct raft_server *self = member_self(peer->replica);
    bool standby = self && self->role != RAFT_VOTER;

    /* A candidate that asks for our vote has us as a voter, perhaps through an entry that we lack
     * and that only a new leader can send. libraft would refuse the vote until it has that entry
     * (against Ongaro's thesis, section 4.1). It would also reject pre-votes for ever, since a
     * member with no vote never times out on its last leader. */
    if (standby)
        self->role = RAFT_VOTER;
    deliver(peer->replica, message->from, peer->name,
            (struct raft_message){
                RAFT_REQUEST_VOTE,
                .request_vote = {0, message->term, message->from, request->last_index,
                                 request->last_term, request->disrupt_leader || standby,
                                 request->pre_vote},
            });
    if (standby)
        self->role = RAFT_STANDBY;
}

static void receive_vote_result(struct peer *peer, const RaftMessage *message)
{
    const struct raft *raft = &peer->replica->raft;
    const VoteResult *result = message->vote_result;

    /* libraft reads a candidate's fields before it checks that it is one. */
    if (raft->state != RAFT_CANDIDATE)
        return;
    deliver(peer->replica, message->from, peer->name,
            (struct raft_message){
                RAFT_REQUEST_VOTE_RESULT,
                .request_vote_result = {VOTE_RESULT_VERSION, message->term, result->granted,
                                        result->pre_vote},
            });
}

static void receive_timeout_now(struct peer *peer, const RaftMessage *message)
{
    const TimeoutNow *timeout = message->timeout_now;

    deliver(peer->replica, message->from, peer->name,
            (struct raft_message){
                RAFT_TIMEOUT_NOW,
                .timeout_now = {0, message->term, timeout->last_index, timeout->last_term},
            });
}

static void receive_snapshot_ack(struct peer *peer, const RaftMessage *message)
{
    outflow_acknowledged(peer, message->snapshot_ack);
}

void receive_message(struct peer *peer, const RaftMessage *message)
{
    static void (*const receivers[])(struct peer *, const RaftMessage *) = {
        [RAFT_MESSAGE__KIND_APPEND] = receive_append,
        [RAFT_MESSAGE__KIND_APPEND_RESULT] = receive_append_result,
        [RAFT_MESSAGE__KIND_REQUEST_VOTE] = receive_request_vote,
        [RAFT_MESSAGE__KIND_VOTE_RESULT] = receive_vote_result,
        [RAFT_MESSAGE__KIND_TIMEOUT_NOW] = receive_timeout_now,
        [RAFT_MESSAGE__KIND_SNAPSHOT_PART] = inflow_receive,
        [RAFT_MESSAGE__KIND_SNAPSHOT_ACK] = receive_snapshot_ack,
        [RAFT_MESSAGE__KIND_CONFIRM] = reads_receive_question,
        [RAFT_MESSAGE__KIND_CONFIRMED] = reads_receive_answer,
        [RAFT_MESSAGE__KIND_HASH_WANTED] = audit_receive_question,
        [RAFT_MESSAGE__KIND_HASH] = audit_receive_answer,
        [RAFT_MESSAGE__KIND_REPAIR_WANTED] = repair_receive_request,
    };
    struct replica *replica = peer->replica;

    if (is_isolated(replica))
        return;

    /* It may be meant for the member that this host was before it lost its state. */
    if (message->to != replica->raft.id || message->from != peer->id || message->term == 0 ||
        !is_same_cluster(replica, message->cluster_id) || message->kind_case >= COUNT(receivers) ||
        !receivers[message->kind_case])
        return;
    /* All heads compare hashes, which says nothing of who follows whom. */
    if (message->kind_case < RAFT_MESSAGE__KIND_HASH_WANTED)
        peer->heard_ms = replica_now_ms(replica);
    receivers[message->kind_case](peer, message);
    replica_settle(replica);
}
