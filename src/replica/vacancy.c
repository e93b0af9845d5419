/* vacancy.c - stand for election at once, and in turn, when the leader is known to be gone. */
#include <sys/param.h>

#include "base/log.h"
#include "replica/driver.h"

enum {
    STAGGER_MS = 25, /* for the follower ahead to ask for our vote, beside disk and network */
    MAX_FLUSH_MS = 100,
    RETRY_MS = 2,
};

static void on_vacancy(void *context)
{
    struct replica *replica = context;
    const struct raft *raft = &replica->raft;
    const struct journal *journal = &replica->log.journal;

    /* A candidate that we refused has raised the term, but cannot win without our vote. */
    if (known_leader(replica) != replica->vacancy.leader ||
        (raft->current_term != replica->vacancy.term && raft->voted_for != 0))
        return;
    if (raft->last_stored < journal->last) {
        timer_set(&replica->vacancy.timer, RETRY_MS);
        return;
    }

    deliver(replica, replica->vacancy.leader, "",
            (struct raft_message){
                .type = RAFT_TIMEOUT_NOW,
                .timeout_now = {0, raft->current_term, journal->last, last_log_term(replica)},
            });
    replica_settle(replica);
}

void stand_in_place_of(struct replica *replica, raft_id leader, int64_t delay_ms)
{
    replica->vacancy.leader = leader;
    replica->vacancy.term = replica->raft.current_term;
    timer_set(&replica->vacancy.timer, delay_ms);
}

/* If two followers stood at once, neither would win before a timeout. One that is far away learns
 * of the crash a round trip and a half later, and its request for our vote takes another half.
 * Before it asks, it may have to finish one flush and make another, on a disk that is much like
 * ours. */
static int64_t turn_ms(const struct replica *replica, const struct peer *follower)
{
    return STAGGER_MS + 2 * link_round_trip_ms(follower->in) +
           2 * MIN(replica->log.last_flush_took_ms, MAX_FLUSH_MS);
}

void replica_leader_is_gone(struct replica *replica, const struct peer *peer)
{
    const struct raft_server *gone = member_named(replica, peer->name);
    bool witness = replica->host->identity->role == ROLE_WITNESS;
    int64_t wait_ms = 0;

    if (!gone || gone->id != known_leader(replica))
        return;
    EACH_MEMBER (member, replica) {
        const struct peer *other = peer_find(replica, member->address);

        if (member != gone && member->role == RAFT_VOTER && other && other->in && !other->witness &&
            (witness || member->id < replica->raft.id))
            wait_ms += turn_ms(replica, other);
    }
    log_line("the leader, %s, is gone", peer->name);
    stand_in_place_of(replica, gone->id, wait_ms);
}

void vacancy_init(struct replica *replica)
{
    timer_init(&replica->vacancy.timer, replica->host->loop, on_vacancy, replica);
}
