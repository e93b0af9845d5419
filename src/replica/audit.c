/* audit.c - each head asks the voters, twice a second, for their state hash after one entry, and
 * judges its own by their answers. It takes no entry of the log, so an idle cluster writes nothing.
 */

#include "base/alloc.h"
#include "base/log.h"
#include "replica/driver.h"

enum {
    ROUND_MS = 500,
    KEPT_HASHES = 1 << 15,  /* a head that is further behind is judged when it has caught up */
    DISPUTES_TO_REPORT = 4, /* fewer may be for want of a late answer */
};

static struct index_hash *slot_for(const struct replica *replica, raft_index index)
{
    return &replica->audit.recent[index % KEPT_HASHES];
}

/* Its index is 0 if that hash is not known. */
static struct index_hash hash_after(const struct replica *replica, raft_index index)
{
    const struct index_hash *slot = slot_for(replica, index);

    return slot->index == index && !replica->records.is_void ? *slot : (struct index_hash){0};
}

void audit_note_hash(struct replica *replica)
{
    raft_index index = replica->records.applied->index;

    if (replica->policy.compares_hashes)
        *slot_for(replica, index) = (struct index_hash){index, replica->records.hash};
}

void audit_forget(struct replica *replica)
{
    free(replica->audit.recent);
    replica->audit.recent = NEW_ARRAY(struct index_hash, KEPT_HASHES);
    replica->audit.disputes = 0;
}

void audit_receive_question(struct peer *peer, const RaftMessage *message)
{
    struct replica *replica = peer->replica;
    struct index_hash known = hash_after(replica, message->hash_wanted);
    RaftMessage out = envelope(replica, message->from, message->term);
    StateHash answer = STATE_HASH__INIT;

    answer.index = known.index;
    answer.hash = known.hash;
    answer.diverged_index = replica->audit.divergence.index;
    answer.outvoted = replica->audit.divergence.outvoted;
    out.kind_case = RAFT_MESSAGE__KIND_HASH;
    out.hash = &answer;
    send_when_synced(replica, peer->name, &out);
}

void audit_receive_answer(struct peer *peer, const RaftMessage *message)
{
    const StateHash *answer = message->hash;

    peer->answer = (struct index_hash){answer->index, answer->hash};
    peer->divergence = (struct divergence){answer->diverged_index, answer->outvoted};
}

/* Returns false if the member has no vote, or has not answered this round's question. */
static bool vote_of(const struct replica *replica, const struct raft_server *member, uint64_t *hash)
{
    const struct peer *peer = peer_find(replica, member->address);
    struct index_hash answer = member->id == replica->raft.id
                                   ? hash_after(replica, replica->audit.asked)
                               : peer && peer->id == member->id ? peer->answer
                                                                : (struct index_hash){0};

    *hash = answer.hash;
    return member->role == RAFT_VOTER && answer.index == replica->audit.asked;
}

static bool has_majority(const struct replica *replica, uint64_t hash)
{
    unsigned votes = 0;
    uint64_t theirs;

    EACH_MEMBER (member, replica)
        votes += vote_of(replica, member, &theirs) && theirs == hash;
    return votes > count_voters(&replica->raft.configuration) / 2;
}

static void accept_defeat(struct replica *replica, uint64_t hash)
{
    TREE_EACH (struct peer, peer, &replica->peers)
        peer->outvoted_us = peer->answer.index == replica->audit.asked && peer->answer.hash == hash;
    replica->audit.divergence = (struct divergence){replica->audit.asked, true};
    repair_begin(replica);
}

static void note_dispute(struct replica *replica)
{
    if (replica->audit.disputes < DISPUTES_TO_REPORT &&
        ++replica->audit.disputes == DISPUTES_TO_REPORT) {
        replica->audit.divergence = (struct divergence){replica->audit.asked, false};
        log_line("this head's state differs from another's at entry %llu, and no majority says "
                 "which is right",
                 replica->audit.asked);
    }
}

static void judge(struct replica *replica, uint64_t own)
{
    bool any_agrees = false;
    bool any_differs = false;
    uint64_t theirs;

    EACH_MEMBER (member, replica) {
        if (member->id == replica->raft.id || !vote_of(replica, member, &theirs))
            continue;
        if (theirs != own && has_majority(replica, theirs)) {
            accept_defeat(replica, theirs);
            return;
        }
        *(theirs == own ? &any_agrees : &any_differs) = true;
    }
    if (has_majority(replica, own) || (any_agrees && !any_differs))
        replica->audit.disputes = 0;
    else if (any_differs)
        note_dispute(replica);
}

/* The question is about an entry that is one round old, so that the others have applied it too. */
static void ask(struct replica *replica)
{
    replica->audit.asked = replica->audit.next;
    replica->audit.next = replica->records.applied->index;
    EACH_MEMBER (member, replica) {
        RaftMessage question = envelope(replica, member->id, replica->raft.current_term);

        question.kind_case = RAFT_MESSAGE__KIND_HASH_WANTED;
        question.hash_wanted = replica->audit.asked;
        if (member->id != replica->raft.id)
            send_when_synced(replica, member->address, &question);
    }
}

static void on_round(void *context)
{
    struct replica *replica = context;
    struct index_hash own = hash_after(replica, replica->audit.asked);

    timer_set(&replica->audit.timer, replica->records.is_mid_entry ? 1 : ROUND_MS);
    if (replica->records.is_mid_entry)
        return;
    if (own.index)
        judge(replica, own.hash);
    if (replica->records.is_void)
        repair_ask(replica);
    else if (replica->policy.compares_hashes)
        ask(replica);
}

void audit_init(struct replica *replica)
{
    timer_init(&replica->audit.timer, replica->host->loop, on_round, replica);
    timer_set(&replica->audit.timer, ROUND_MS);
}

bool audit_finds_difference(const struct replica *replica)
{
    return replica->records.is_void || replica->audit.disputes == DISPUTES_TO_REPORT;
}

const char *replica_trouble(const struct replica *replica)
{
    if (replica->records.is_void)
        return "its state differs from the majority's, so it serves nobody until it has a fresh "
               "snapshot";
    if (audit_finds_difference(replica))
        return "its state differs from another head's, and no majority says which is right; bring "
               "back "
               "the heads that are down, or see the runbook";
    return replica->records.backup_failure.text;
}
