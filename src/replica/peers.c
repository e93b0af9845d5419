/* peers.c - keep a link to each other head, and notice at once when the leader's process dies. */
#include <sys/param.h>

#include "base/alloc.h"
#include "base/log.h"
#include "replica/driver.h"

enum {
    LAST_REDIAL_MS = 500,
    LEADER_REDIAL_MS = 10, /* however young its link was, since a refusal tells of its crash */
    MAX_BACKLOG_BYTES = 16 << 20, /* past this, messages are dropped, which Raft allows */
};

struct peer *peer_find(const struct replica *replica, const char *name)
{
    return tree_find(&replica->peers, &name);
}

void replica_isolate(struct replica *replica, int64_t duration_ms)
{
    replica->isolated_until_ms = replica_now_ms(replica) + duration_ms;
}

bool is_isolated(const struct replica *replica)
{
    return replica_now_ms(replica) < replica->isolated_until_ms;
}

bool peer_can_take(const struct peer *peer)
{
    return peer && peer->out_open && !is_isolated(peer->replica) &&
           link_backlog(peer->out) < MAX_BACKLOG_BYTES;
}

bool peer_in_touch(const struct peer *peer)
{
    return peer && peer->out_open && peer->in && peer->heard_ms &&
           replica_now_ms(peer->replica) - peer->heard_ms <
               peer->replica->policy.election_timeout_ms;
}

bool is_same_cluster(const struct replica *replica, uint64_t cluster_id)
{
    uint64_t own = replica->records.applied->cluster_id;

    return !own || !cluster_id || own == cluster_id;
}

static void on_out_opened(void *context, struct link *link)
{
    struct peer *peer = context;
    const struct replica *replica = peer->replica;
    const struct config *config = &replica->host->config;
    Hello hello = HELLO__INIT;

    hello.cluster_id = replica->records.applied->cluster_id;
    hello.member_id = replica->raft.id;
    hello.address =
        find_head(config->heads, config->head_count, replica->host->identity->name)->address;
    hello.version = replica->host->newest_format;
    link_send(link, &MESSAGE(HELLO, hello, &hello));
    peer->out_open = true;
    peer->gone = false;
    peer->opened_ms = replica_now_ms(replica);
}

static void on_out_closed(void *context, struct link *link, bool refused, const char *why)
{
    struct peer *peer = context;
    int64_t now_ms = replica_now_ms(peer->replica);
    const struct raft_server *member = member_named(peer->replica, peer->name);
    bool was_leaders = peer->out_open && member && member->id == known_leader(peer->replica);

    (void)link;
    if (peer->out_open && now_ms - peer->opened_ms >= peer->redial_ms) {
        log_line("lost the link to %s: %s", peer->name, why);
        peer->redial_ms = 0;
    }
    if (peer->out_open)
        peer->lost_ms = now_ms;
    peer->out = NULL;
    peer->out_open = false;
    outflow_end(peer);
    timer_set(&peer->redial, MIN(peer->redial_ms, was_leaders ? LEADER_REDIAL_MS : LAST_REDIAL_MS));
    peer->redial_ms = MIN(2 * peer->redial_ms + 1, LAST_REDIAL_MS);

    /* A refusal by itself could be a firewall's; it counts only right after a link has closed. */
    if (refused && peer->lost_ms &&
        now_ms - peer->lost_ms < peer->replica->policy.election_timeout_ms) {
        peer->lost_ms = 0;
        peer->gone = true;
        replica_leader_is_gone(peer->replica, peer);
    }
}

static void ignore_message(void *context, struct link *link, Message *message)
{
    (void)context, (void)link, (void)message;
}

static void dial(void *context)
{
    static const struct link_handlers handlers = {on_out_opened, ignore_message, on_out_closed};
    struct peer *peer = context;
    struct host *host = peer->replica->host;

    peer->out =
        link_dial(host->loop, host->credentials, peer->name, peer->address, &handlers, peer);
}

static struct peer *learn(struct replica *replica, const char *name, const char *address)
{
    struct peer *peer = peer_find(replica, name);

    if (!peer) {
        peer = NEW(struct peer);
        *peer = (struct peer){copy_string(name), replica, copy_string(address)};
        timer_init(&peer->redial, replica->host->loop, dial, peer);
        timer_set(&peer->redial, 0);
        tree_insert(&replica->peers, peer);
    }
    return peer;
}

void peers_follow(struct replica *replica, HeadRecord *const *heads, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!same(heads[i]->name, replica->host->identity->name))
            learn(replica, heads[i]->name, heads[i]->address);
}

static void on_in_message(void *context, struct link *link, Message *message)
{
    (void)link;
    if (message->kind_case == MESSAGE__KIND_RAFT)
        receive_message(context, message->raft);
}

static void on_in_closed(void *context, struct link *link, bool refused, const char *why)
{
    struct peer *peer = context;

    (void)link, (void)refused, (void)why;
    peer->in = NULL;
    outflow_end(peer);
}

void replica_adopt(struct replica *replica, struct link *link, const Hello *hello)
{
    static const struct link_handlers handlers = {NULL, on_in_message, on_in_closed};
    const struct identity *identity = link_peer(link);

    if (!hello->member_id || same(identity->name, replica->host->identity->name)) {
        link_close(link);
        return;
    }

    struct peer *peer = learn(replica, identity->name, hello->address);

    link_close(peer->in);
    link_hand_over(link, &handlers, peer);
    outflow_end(peer);
    peer->in = link;
    peer->id = hello->member_id;
    peer->witness = identity->role == ROLE_WITNESS;
    peer->version = hello->version;
    if (!is_same_cluster(replica, hello->cluster_id)) {
        log_line("%s holds another cluster's state, or one from before a restore, and is ignored; "
                 "empty the state directory of whichever head is wrong",
                 peer->name);
        peer->id = 0;
    }

    /* It is up, and knows best where it listens. */
    if (!peer->out_open) {
        if (!same(peer->address, hello->address)) {
            replace_string(&peer->address, hello->address);
            link_close(peer->out);
            peer->out = NULL;
        }
        if (!peer->out)
            timer_set(&peer->redial, 0);
    }
}
