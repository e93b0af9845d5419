/* repair.c - replace records that the majority has outvoted.
 *
 * The log is not in doubt, so the head keeps it, and goes on voting and acknowledging entries. It
 * only stops applying them, and hands over if it is elected, until a head of that majority has sent
 * it a snapshot. Then it applies the log again from there. */

#include "base/log.h"
#include "replica/driver.h"

#define EVIDENCE_FILE "diverged.backup"

void repair_begin(struct replica *replica)
{
    log_line("this head's state differs from the majority's at entry %llu. It stops serving, keeps "
             "that state as " EVIDENCE_FILE ", and asks for a snapshot",
             replica->audit.asked);
    replica_keep_backup(replica, EVIDENCE_FILE);
    replica->records.is_void = true;
    replica->records.voided_index = replica->records.applied->index;
    TREE_EACH (struct peer, peer, &replica->peers)
        outflow_end(peer);
    replica_settle(replica);
}

/* A different head each time, by chance, in case one cannot answer. */
void repair_ask(struct replica *replica)
{
    const struct peer *donor = NULL;
    uint64_t candidates = 0;

    TREE_EACH (const struct peer, peer, &replica->peers)
        if (peer->outvoted_us && peer_can_take(peer) &&
            loop_random(replica->host->loop) % ++candidates == 0)
            donor = peer;
    if (!donor || replica->records.inflow)
        return;

    RaftMessage request = envelope(replica, donor->id, replica->raft.current_term);

    request.kind_case = RAFT_MESSAGE__KIND_REPAIR_WANTED;
    request.repair_wanted = replica->records.voided_index;
    send_when_synced(replica, donor->name, &request);
}

void repair_receive_request(struct peer *peer, const RaftMessage *message)
{
    if (peer_can_take(peer) && checkpoint_has(peer->replica, message->repair_wanted))
        outflow_ensure(peer, message->from, true);
}
