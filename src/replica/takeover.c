/* takeover.c - let one head of a pair go on alone.
 *
 * In a pair, an entry is committed only when both have it, so either log holds all that was ever
 * acknowledged. And a term is won only with both votes, so the term after ours has no leader. In
 * that term we hand libraft one entry, as if from such a leader, which takes the partner's vote
 * away. The partner still needs our vote to lead, and our log is now the better one. */
#include "base/alloc.h"
#include "base/log.h"
#include "replica/driver.h"

static struct raft_server *find_partner(const struct replica *replica)
{
    const struct raft_server *self = member_self(replica);

    /* A third member with no vote may have got one since, and have made a majority with the
     * partner. */
    if (!self || replica->raft.configuration.n != 2 ||
        count_voters(&replica->raft.configuration) != 2 ||
        count_voters(&replica->raft.configuration_committed) > 2)
        return NULL;
    EACH_MEMBER (member, replica)
        if (member != self && member->role == RAFT_VOTER)
            return member;
    return NULL;
}

struct pair_status replica_pair(const struct replica *replica)
{
    const struct raft_server *partner = find_partner(replica);

    if (!partner)
        return (struct pair_status){0};

    const struct peer *peer = peer_find(replica, partner->address);

    return (struct pair_status){partner->address, member_in_touch(replica, partner),
                                peer && peer->gone,
                                replica->records.applied->term == replica->raft.current_term};
}

static void demote(struct replica *replica, struct raft_server *partner)
{
    AppendEntries append = APPEND_ENTRIES__INIT;
    LogEntry entry = LOG_ENTRY__INIT;
    char *name = copy_string(partner->address);
    raft_id id = partner->id;

    partner->role = RAFT_STANDBY;

    struct text members = encode_members(&replica->raft.configuration);

    partner->role = RAFT_VOTER;
    entry.term = replica->raft.current_term + 1;
    entry.type = RAFT_CHANGE;
    entry.data = lend_bytes(text_bytes(&members));
    append.prev_index = replica->log.journal.last;
    append.prev_term = last_log_term(replica);
    append.entries = (LogEntry *[]){&entry};
    append.n_entries = 1;

    log_line("taking over from %s", name);
    deliver_entries(replica, id, name, entry.term, &append);
    stand_in_place_of(replica, id, 0);
    text_free(&members);
    free(name);
}

bool replica_has_unapplied(const struct replica *replica,
                           bool (*matches)(const void *context, struct bytes entry),
                           const void *context)
{
    for (uint64_t index = replica->records.applied->index + 1; index <= replica->log.journal.last;
         index++) {
        struct journal_entry entry = journal_get(&replica->log.journal, index);

        if (entry.type == RAFT_COMMAND && matches(context, entry.data))
            return true;
    }
    return false;
}

bool replica_take_over(struct replica *replica, struct error *error)
{
    const char *name = replica->host->identity->name;
    const struct raft_server *self = member_self(replica);
    struct raft_server *partner = find_partner(replica);

    if (!self || self->role != RAFT_VOTER || replica->known_commit > replica->log.journal.last)
        return fail(
            error,
            "%s lacks jobs that were acknowledged; bring back the other head, or restore a backup",
            name);
    if (replica->host->identity->role == ROLE_WITNESS)
        return fail(error, "%s is a witness, and never leads", name);
    if (replica->records.is_void)
        return fail(
            error,
            "the state of %s has been found wrong; bring back another head, or restore a backup",
            name);
    if (count_voters(&replica->raft.configuration) == 1)
        return true;
    if (!partner)
        return fail(error,
                    "the cluster has more than two heads, so %s alone may lack jobs that were "
                    "acknowledged; "
                    "bring back a majority, or restore a backup",
                    name);
    if (member_in_touch(replica, partner))
        return fail(error, "%s hears from %s, so there is nothing to take over", name,
                    partner->address);
    demote(replica, partner);
    return true;
}
