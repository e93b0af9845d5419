/* reads.c - make sure that a leader still leads before it answers from its state.
 *
 * The leader asks the voters whether they are still in its term. If a majority is, nobody had been
 * elected in its place when it asked (Ongaro's thesis, section 6.4). One round of questions serves
 * all the reads that came before it, and no clock is involved. */
#include <sys/param.h>

#include "replica/driver.h"

uint64_t replica_confirm(struct replica *replica)
{
    replica->reads.wanted = replica->reads.asked + 1;
    timer_within(&replica->settle, 0);
    return replica->reads.wanted;
}

/* Also repeats the question at each tick, in case a link lost it. */
void reads_ask(struct replica *replica)
{
    if (replica->reads.asked == replica->reads.confirmed)
        return;
    EACH_MEMBER (member, replica) {
        RaftMessage question = envelope(replica, member->id, replica->raft.current_term);

        question.kind_case = RAFT_MESSAGE__KIND_CONFIRM;
        question.confirm = replica->reads.asked;
        if (member->role == RAFT_VOTER && member->id != replica->raft.id)
            send_when_synced(replica, member->address, &question);
    }
}

void reads_receive_question(struct peer *peer, const RaftMessage *message)
{
    RaftMessage answer = envelope(peer->replica, message->from, message->term);

    answer.kind_case = RAFT_MESSAGE__KIND_CONFIRMED;
    answer.confirmed = message->confirm;
    if (message->term >= peer->replica->raft.current_term)
        send_when_synced(peer->replica, peer->name, &answer);
}

void reads_receive_answer(struct peer *peer, const RaftMessage *message)
{
    if (message->term == peer->replica->elected_term)
        peer->confirmed_round = MAX(peer->confirmed_round, message->confirmed);
}

static bool majority_has_answered(const struct replica *replica)
{
    unsigned voters = 0;
    unsigned answered = 0;

    EACH_MEMBER (member, replica) {
        const struct peer *peer = peer_find(replica, member->address);

        if (member->role != RAFT_VOTER)
            continue;
        voters++;
        answered +=
            member->id == replica->raft.id ||
            (peer && peer->id == member->id && peer->confirmed_round >= replica->reads.asked);
    }
    return answered > voters / 2;
}

void reads_settle(struct replica *replica)
{
    if (!replica->leading) {
        replica->reads.confirmed = replica->reads.wanted = replica->reads.asked;
        return;
    }
    while (replica->reads.confirmed < replica->reads.wanted) {
        if (replica->reads.asked == replica->reads.confirmed) {
            replica->reads.asked++;
            reads_ask(replica);
        }
        if (!majority_has_answered(replica))
            return;
        replica->reads.confirmed = replica->reads.asked;
        replica->handlers->confirmed(replica->context, replica->reads.confirmed);
    }
}
