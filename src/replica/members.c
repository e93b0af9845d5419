/* members.c - bring Raft's members in line with the heads that the state lists, one change at a
 * time.
 *
 * A member is a head's name together with the id that it drew when its state was empty. A head that
 * has lost its state comes back under a new id: the old member is removed, and the new one is added
 * without a vote, which it gets once it has caught up. */
#include "base/alloc.h"
#include "base/log.h"
#include "replica/driver.h"

enum {
    REMOVED = -1
};

/* How close a new member must be. It is never exactly there while entries keep coming. */
enum {
    CAUGHT_UP_ENTRIES = 8
};

bool is_listed(const struct replica *replica, const char *name)
{
    EACH_WORD (listed, text_bytes(&replica->listed))
        if (same(listed, name))
            return true;
    return false;
}

struct raft_server *member_named(const struct replica *replica, const char *name)
{
    EACH_MEMBER (member, replica)
        if (same(member->address, name))
            return member;
    return NULL;
}

struct raft_server *member_self(const struct replica *replica)
{
    struct raft_server *member = member_named(replica, replica->host->identity->name);

    return member && member->id == replica->raft.id ? member : NULL;
}

bool member_in_touch(const struct replica *replica, const struct raft_server *member)
{
    const struct peer *peer = peer_find(replica, member->address);

    return member->id == replica->raft.id || (peer_in_touch(peer) && peer->id == member->id);
}

raft_index member_match(const struct replica *replica, raft_id id)
{
    raft_index match = 0;

    if (id && is_raft_leader(replica))
        raft_match_index(&replica->raft, id, &match);
    return match;
}

static bool has_caught_up(const struct replica *replica, const struct raft_server *member)
{
    return member->id == replica->raft.id ||
           member_match(replica, member->id) + CAUGHT_UP_ENTRIES >= replica->raft.commit_index;
}

struct member_status replica_member(const struct replica *replica, const char *name)
{
    const struct raft_server *member = member_named(replica, name);
    const struct peer *peer = peer_find(replica, name);
    const struct host *host = replica->host;
    struct member_status status = {0};

    if (member)
        status = (struct member_status){member->id, member->role == RAFT_VOTER,
                                        member_in_touch(replica, member),
                                        has_caught_up(replica, member)};
    if (same(name, host->identity->name)) {
        status.address = find_head(host->config.heads, host->config.head_count, name)->address;
        status.witness = host->identity->role == ROLE_WITNESS;
        status.version = host->newest_format;
        status.divergence = replica->audit.divergence;
        status.serial = host->identity->serial;
    } else if (peer && peer->version) {
        status.address = peer->address;
        status.witness = peer->witness;
        status.version = peer->version;
        status.divergence = peer->divergence;
        status.serial = peer->in ? link_peer(peer->in)->serial : 0;
    }
    return status;
}

unsigned count_voters(const struct raft_configuration *members)
{
    unsigned voters = 0;

    for (unsigned i = 0; i < members->n; i++)
        voters += members->servers[i].role == RAFT_VOTER;
    return voters;
}

struct text encode_members(const struct raft_configuration *members)
{
    struct raft_buffer buffer = {0};
    struct text encoded = {0};

    raft_configuration_encode(members, &buffer);
    text_add(&encoded, must(buffer.base), buffer.len);
    raft_free(buffer.base);
    return encoded;
}

static bool has_majority_in_touch(const struct replica *replica,
                                  const struct raft_configuration *members)
{
    unsigned in_touch = 0;

    for (unsigned i = 0; i < members->n; i++)
        in_touch += members->servers[i].role == RAFT_VOTER &&
                    member_in_touch(replica, &members->servers[i]);
    return in_touch > count_voters(members) / 2;
}

/* Proposes the members with `changed` added, given its role, or REMOVED, unless that would stall.
 */
static bool propose(struct replica *replica, struct raft_server changed, const char *why)
{
    struct raft_configuration members = {
        NEW_ARRAY(struct raft_server, replica->raft.configuration.n + 1)};
    bool placed = changed.role == REMOVED;

    /* libraft keeps its leader's tables by position, so a member that stays keeps its place. */
    EACH_MEMBER (member, replica) {
        if (member->id != changed.id) {
            members.servers[members.n++] = *member;
        } else if (!placed) {
            members.servers[members.n++] = changed;
            placed = true;
        }
    }
    if (!placed)
        members.servers[members.n++] = changed;

    bool safe = has_majority_in_touch(replica, &members);

    if (safe) {
        struct text encoded = encode_members(&members);

        log_line("%s %s", changed.address, why);
        replica_submit(replica, RAFT_CHANGE, text_bytes(&encoded));
        text_free(&encoded);
    }
    free(members.servers);
    return safe;
}

static bool reconcile_member(struct replica *replica, struct raft_server member)
{
    const struct peer *peer = peer_find(replica, member.address);
    bool wanted = is_listed(replica, member.address);
    raft_index match = member_match(replica, member.id);

    if (member.id == replica->raft.id)
        return !wanted && replica_hand_over(replica, NULL);
    if (!wanted || (peer && peer->in && peer->id && peer->id != member.id)) {
        member.role = REMOVED;
        return propose(replica, member,
                       wanted ? "has lost its state; its old self is removed" : "is removed");
    }
    if (member.role != RAFT_VOTER && member_in_touch(replica, &member) &&
        match >= replica->raft.configuration_committed_index && has_caught_up(replica, &member)) {
        member.role = RAFT_VOTER;
        return propose(replica, member, "has caught up, and gets a vote");
    }
    return false;
}

void members_reconcile(struct replica *replica)
{
    if (replica->raft.configuration_uncommitted_index)
        return;
    EACH_MEMBER (member, replica)
        if (reconcile_member(replica, *member))
            return;

    EACH_WORD (name, text_bytes(&replica->listed)) {
        const struct peer *peer = peer_find(replica, name);

        if (!member_named(replica, name) && peer && peer->in && peer->id &&
            propose(replica, (struct raft_server){peer->id, lend(name), RAFT_STANDBY},
                    "joins, without a vote"))
            return;
    }
}
