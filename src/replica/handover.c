/* handover.c - transfer leadership without an outage: stop proposing, let the successor get the
 * whole log, and send it TimeoutNow. A witness does this whenever it is elected, and so does a head
 * whose state has been outvoted. */
#include "base/log.h"
#include "replica/driver.h"

enum {
    TIMEOUTS_TO_WAIT = 3
};

static bool can_inherit(const struct replica *replica, const struct raft_server *member)
{
    const struct peer *peer = peer_find(replica, member->address);

    return peer && !peer->witness && member->role == RAFT_VOTER &&
           member_in_touch(replica, member) && is_listed(replica, member->address);
}

bool replica_hand_over(struct replica *replica, const char *name)
{
    const struct raft_server *successor = NULL;

    if (!is_raft_leader(replica) || replica->handover.until_ms)
        return false;
    EACH_MEMBER (member, replica)
        if (can_inherit(replica, member) && (!name || same(name, member->address)) &&
            (!successor ||
             member_match(replica, member->id) > member_match(replica, successor->id)))
            successor = member;
    if (!successor)
        return false;

    log_line("handing over to %s", successor->address);
    replica->handover.to = successor->id;
    replica->handover.until_ms =
        replica_now_ms(replica) + TIMEOUTS_TO_WAIT * replica->policy.election_timeout_ms;
    timer_within(&replica->settle, 0);
    return true;
}

void handover_settle(struct replica *replica)
{
    bool transferring = is_raft_leader(replica) && raft_transferee(&replica->raft);

    if (!is_raft_leader(replica) ||
        (!transferring && replica_now_ms(replica) > replica->handover.until_ms))
        replica->handover.until_ms = 0;
    if (!can_serve(replica))
        replica_hand_over(replica, NULL);

    /* If asked any earlier, libraft sends TimeoutNow before the successor has the last entry. */
    if (replica->handover.until_ms && !transferring &&
        member_match(replica, replica->handover.to) == replica->log.journal.last) {
        struct raft_event event = {.type = RAFT_TRANSFER, .transfer = {replica->handover.to}};

        replica_step(replica, event, &(struct raft_update){0});
    }
}
