/* replica.c - step libraft, keep its time, and tell the head when it leads. */
#include <assert.h>
#include <inttypes.h>

#include "base/log.h"
#include "replica/driver.h"

enum {
    HEARTBEATS_PER_TIMEOUT = 9,
};

int64_t replica_now_ms(const struct replica *replica)
{
    return loop_now_ms(replica->host->loop);
}

bool is_raft_leader(const struct replica *replica)
{
    return replica->raft.state == RAFT_LEADER;
}

raft_id known_leader(const struct replica *replica)
{
    return replica->raft.state == RAFT_FOLLOWER ? replica->raft.follower_state.current_leader.id
                                                : 0;
}

int replica_step(struct replica *replica, struct raft_event event, struct raft_update *update)
{
    event.time = (raft_time)replica_now_ms(replica);

    int code = raft_step(&replica->raft, &event, update);

    if (code == RAFT_NOMEM || code == RAFT_SHUTDOWN || code == RAFT_MALFORMED)
        die(EXIT_FAILURE, "Raft cannot go on: %s", raft_strerror(code));
    if (code)
        return code;
    log_store(replica, update);
    for (unsigned i = 0; i < update->messages.n; i++)
        send_raft_message(replica, &update->messages.batch[i]);
    return 0;
}

uint64_t replica_submit(struct replica *replica, enum raft_entry_type type, struct bytes data)
{
    struct raft_entry entry = {
        replica->raft.current_term, type, {(void *)data.data, data.size}, &entry};
    struct raft_event event = {.type = RAFT_SUBMIT, .submit = {&entry, 1}};
    struct raft_update update;

    return replica_step(replica, event, &update) == 0 ? update.entries.index : 0;
}

uint64_t replica_propose(struct replica *replica, struct bytes entry)
{
    assert(replica->leading);

    uint64_t index = replica_submit(replica, RAFT_COMMAND, entry);

    assert(index > 0);
    return index;
}

static void tell_head(struct replica *replica, bool leading)
{
    if (leading == replica->leading)
        return;
    replica->leading = leading;
    log_line("%s in term %llu", leading ? "leading" : "no longer leading",
             replica->raft.current_term);
    replica->handlers->lead(replica->context, leading);
}

bool can_serve(const struct replica *replica)
{
    return replica->host->identity->role == ROLE_HEAD && !replica->records.is_void;
}

static bool may_lead(const struct replica *replica)
{
    return is_raft_leader(replica) &&
           replica->records.applied->term == replica->raft.current_term &&
           !replica->handover.until_ms && can_serve(replica);
}

void replica_settle(struct replica *replica)
{
    /* First, so that the head never takes another leader's entry for the one that it proposed. */
    if (!may_lead(replica))
        tell_head(replica, false);

    if (is_raft_leader(replica) && replica->elected_term != replica->raft.current_term) {
        /* libraft lets a sole voter lead again in its old term. After a crash, it could then give
         * one index and term to two entries, the first of which a joining head has. */
        if (count_voters(&replica->raft.configuration) == 1) {
            replica->raft.current_term++;
            replica->raft.voted_for = replica->raft.id;
        }
        replica->elected_term = replica->raft.current_term;
        replica_submit(replica, RAFT_BARRIER, (struct bytes){0});
    }
    inflow_settle(replica);
    apply_committed(replica);
    checkpoint_if_due(replica);
    handover_settle(replica);
    tell_head(replica, may_lead(replica));
    reads_settle(replica);

    if (is_raft_leader(replica))
        timer_within(&replica->tick, replica->policy.election_timeout_ms / HEARTBEATS_PER_TIMEOUT);
    else
        timer_within(&replica->tick,
                     (int64_t)raft_timeout(&replica->raft) - replica_now_ms(replica));
}

static void on_settle(void *context)
{
    replica_settle(context);
}

/* The leader ticks at a steady pace, and libraft's own heartbeat interval is 0. With any other, it
 * takes a follower that has not spoken between two close ticks for lost, and then holds new entries
 * back from it until the next heartbeat. */
static void on_tick(void *context)
{
    struct replica *replica = context;

    replica_step(replica, (struct raft_event){.type = RAFT_TIMEOUT}, &(struct raft_update){0});
    TREE_EACH (struct peer, peer, &replica->peers)
        outflow_check(peer);
    replica_settle(replica);
    if (replica->leading) {
        reads_ask(replica);
        members_reconcile(replica);
    }
}

raft_term last_log_term(const struct replica *replica)
{
    const struct journal *journal = &replica->log.journal;

    return journal->last < journal->first ? replica->records.saved->term
                                          : journal_get(journal, journal->last).term;
}

void replica_timers_init(struct replica *replica)
{
    struct loop *loop = replica->host->loop;

    timer_init(&replica->tick, loop, on_tick, replica);
    timer_init(&replica->settle, loop, on_settle, replica);
}

void replica_set_policy(struct replica *replica, const struct replica_policy *policy)
{
    if (policy->election_timeout_ms != replica->policy.election_timeout_ms)
        raft_set_election_timeout(&replica->raft, (unsigned)policy->election_timeout_ms);

    /* If a checkpoint is made while libraft waits for a follower to install a snapshot, it ignores
     * that follower until this has passed. A stream that is still under way just carries on. */
    raft_set_install_snapshot_timeout(&replica->raft, (unsigned)policy->election_timeout_ms);
    replica->policy =
        (struct replica_policy){policy->election_timeout_ms, policy->checkpoint_entries,
                                .compares_hashes = policy->compares_hashes};
    text_clear(&replica->listed);
    for (size_t i = 0; i < policy->head_count; i++)
        text_add(&replica->listed, policy->heads[i]->name, strlen(policy->heads[i]->name) + 1);
    peers_follow(replica, policy->heads, policy->head_count);
}

bool replica_follows(const struct replica *replica)
{
    return known_leader(replica) != 0;
}

struct replica_status replica_status(const struct replica *replica)
{
    const struct raft_server *self = member_self(replica);
    const char *role = "follower";
    unsigned leaving = 0;

    EACH_MEMBER (member, replica)
        leaving += !is_listed(replica, member->address);

    if (!self || self->role != RAFT_VOTER)
        role = "joining";
    else if (replica->host->identity->role == ROLE_WITNESS)
        role = "witness";
    else if (replica->raft.state != RAFT_FOLLOWER)
        role = replica->leading ? "leader" : "candidate";
    return (struct replica_status){role,
                                   replica->raft.current_term,
                                   replica->records.applied->index,
                                   replica->records.hash,
                                   replica->records.applied->cluster_id,
                                   leaving,
                                   audit_finds_difference(replica)};
}
