/* send.c - put libraft's messages on the wire. */
#include <sys/param.h>

#include "base/alloc.h"
#include "replica/driver.h"

enum {
    APPEND_BYTES = 1 << 20
}; /* a message ends with the entry that passes this */

RaftMessage envelope(const struct replica *replica, raft_id to, raft_term term)
{
    RaftMessage message = RAFT_MESSAGE__INIT;

    message.cluster_id = replica->records.applied->cluster_id;
    message.from = replica->raft.id;
    message.to = to;
    message.term = term;
    return message;
}

/* libraft names the entries, and we fetch them from the log. */
static void send_append(struct replica *replica, const struct raft_message *message)
{
    const struct raft_append_entries *args = &message->append_entries;
    const struct peer *peer = peer_find(replica, message->server_address);
    RaftMessage out = envelope(replica, message->server_id, args->term);
    AppendEntries append = APPEND_ENTRIES__INIT;
    LogEntry *entries = NEW_ARRAY(LogEntry, args->n_entries);
    size_t bytes = 0;

    append.entries = NEW_ARRAY(LogEntry *, args->n_entries);
    append.prev_index = args->prev_log_index;
    append.prev_term = args->prev_log_term;
    append.commit_index = args->leader_commit;
    out.kind_case = RAFT_MESSAGE__KIND_APPEND;
    out.append = &append;

    for (unsigned i = 0; i < args->n_entries && peer_can_take(peer); i++) {
        struct journal_entry entry =
            journal_get(&replica->log.journal, args->prev_log_index + 1 + i);

        if (bytes >= APPEND_BYTES) {
            send_when_synced(replica, peer->name, &out);
            append.prev_index += append.n_entries;
            append.prev_term = entries[i - 1].term;
            append.n_entries = bytes = 0;
        }
        entries[i] = (LogEntry){PROTOBUF_C_MESSAGE_INIT(&log_entry__descriptor), entry.term,
                                entry.type, lend_bytes(entry.data)};
        append.entries[append.n_entries++] = &entries[i];
        bytes += entry.data.size;
    }
    send_when_synced(replica, message->server_address, &out);
    free(append.entries);
    free(entries);
}

static void send_append_result(struct replica *replica, const struct raft_message *message)
{
    const struct raft_append_entries_result *args = &message->append_entries_result;
    RaftMessage out = envelope(replica, message->server_id, args->term);
    AppendResult result = APPEND_RESULT__INIT;

    result.rejected = args->rejected;
    result.last_index = args->last_log_index;
    out.kind_case = RAFT_MESSAGE__KIND_APPEND_RESULT;
    out.append_result = &result;
    send_when_synced(replica, message->server_address, &out);
}

static void send_request_vote(struct replica *replica, const struct raft_message *message)
{
    const struct raft_request_vote *args = &message->request_vote;
    RaftMessage out = envelope(replica, message->server_id, args->term);
    RequestVote request = REQUEST_VOTE__INIT;

    request.last_index = args->last_log_index;
    request.last_term = args->last_log_term;
    request.pre_vote = args->pre_vote;
    request.disrupt_leader = args->disrupt_leader;
    out.kind_case = RAFT_MESSAGE__KIND_REQUEST_VOTE;
    out.request_vote = &request;
    send_when_synced(replica, message->server_address, &out);
}

static void send_vote_result(struct replica *replica, const struct raft_message *message)
{
    const struct raft_request_vote_result *args = &message->request_vote_result;
    VoteResult result = VOTE_RESULT__INIT;

    /* libraft answers a pre-vote in the candidate's term. One that has the better log and the older
     * term would never learn ours, and the two would refuse each other for ever. */
    RaftMessage out =
        envelope(replica, message->server_id, MAX(args->term, replica->raft.current_term));

    result.granted = args->vote_granted;
    result.pre_vote = args->pre_vote;
    out.kind_case = RAFT_MESSAGE__KIND_VOTE_RESULT;
    out.vote_result = &result;
    send_when_synced(replica, message->server_address, &out);
}

static void send_timeout_now(struct replica *replica, const struct raft_message *message)
{
    const struct raft_timeout_now *args = &message->timeout_now;
    RaftMessage out = envelope(replica, message->server_id, args->term);
    TimeoutNow timeout = TIMEOUT_NOW__INIT;

    timeout.last_index = args->last_log_index;
    timeout.last_term = args->last_log_term;
    out.kind_case = RAFT_MESSAGE__KIND_TIMEOUT_NOW;
    out.timeout_now = &timeout;
    send_when_synced(replica, message->server_address, &out);
}

static void send_snapshot(struct replica *replica, const struct raft_message *message)
{
    struct peer *peer = peer_find(replica, message->server_address);

    if (peer_can_take(peer))
        outflow_ensure(peer, message->server_id, false);
}

void send_raft_message(struct replica *replica, const struct raft_message *message)
{
    static void (*const senders[])(struct replica *, const struct raft_message *) = {
        [RAFT_APPEND_ENTRIES] = send_append,     [RAFT_APPEND_ENTRIES_RESULT] = send_append_result,
        [RAFT_REQUEST_VOTE] = send_request_vote, [RAFT_REQUEST_VOTE_RESULT] = send_vote_result,
        [RAFT_INSTALL_SNAPSHOT] = send_snapshot, [RAFT_TIMEOUT_NOW] = send_timeout_now,
    };

    senders[message->type](replica, message);
}
