#include "net/uplink.h"

#include <inttypes.h>
#include <sys/param.h>
#include <utlist.h>

#include "base/alloc.h"
#include "base/log.h"

enum {
    FIRST_REDIAL_MS = 10,
    LAST_REDIAL_MS = 500,
    FIRST_PING_MS = 1000, /* until a leader names an interval */
};

#define HEADS_FILE "known-heads"

#define NOTIFY(uplink, event, ...)                                                                 \
    for (struct subscriber *s = (uplink)->subscribers; s; s = s->next)                             \
        if (s->event)                                                                              \
    s->event(s->context, ##__VA_ARGS__)

static void follow_list(struct uplink *uplink, const Beacon *beacon, const struct upstream *teller);

static void ping(struct upstream *upstream, uint64_t survey)
{
    Ping ping = PING__INIT;

    ping.survey = survey;
    if (upstream->uplink->detour)
        ping.detour = upstream->uplink->detour;
    link_send(upstream->link, &MESSAGE(PING, ping, &ping));
    if (!upstream->asked_ms)
        upstream->asked_ms = loop_now_ms(upstream->uplink->host->loop);
}

void uplink_ping(struct uplink *uplink)
{
    TREE_EACH (struct upstream, upstream, &uplink->heads)
        if (upstream->beacon && !upstream->asked_ms)
            ping(upstream, 0);
}

uint64_t uplink_survey(struct uplink *uplink)
{
    uplink->last_survey++;
    TREE_EACH (struct upstream, upstream, &uplink->heads)
        if (upstream_answers(upstream, SURVEY_MS))
            ping(upstream, uplink->last_survey);
    return uplink->last_survey;
}

static void on_ping_timer(void *context)
{
    struct uplink *uplink = context;

    uplink_ping(uplink);
    timer_set(&uplink->ping, uplink->ping_interval_ms);
}

static void on_opened(void *context, struct link *link)
{
    struct upstream *upstream = context;

    (void)link;
    ping(upstream, upstream->uplink->last_survey); /* in case one is waiting for this head */
}

static void judge_leader(struct uplink *uplink, struct upstream *upstream)
{
    const Beacon *beacon = upstream->beacon;

    if (!beacon->leading || beacon->term < uplink->term) {
        if (uplink->leader == upstream)
            uplink->leader = NULL;
        return;
    }
    uplink->ping_interval_ms = beacon->ping_interval_ms;
    timer_within(&uplink->ping, uplink->ping_interval_ms);
    if (uplink->leader == upstream && beacon->term == uplink->term)
        return;
    uplink->leader = upstream;
    uplink->term = beacon->term;
    log_line("following %s, the leader of term %" PRIu64, upstream->name, beacon->term);
    NOTIFY(uplink, new_leader);
}

static void on_message(void *context, struct link *link, Message *message)
{
    struct upstream *upstream = context;
    struct uplink *uplink = upstream->uplink;

    (void)link;
    if (message->kind_case != MESSAGE__KIND_BEACON) {
        if (upstream == uplink->leader || message->kind_case == MESSAGE__KIND_REPLY)
            NOTIFY(uplink, message, message);
        return;
    }
    wire_free(upstream->beacon);
    upstream->beacon = wire_copy(message->beacon);
    if (message->beacon->survey) {
        wire_free(upstream->survey);
        upstream->survey = wire_copy(message->beacon);
    }
    upstream->asked_ms = 0;
    upstream->redial_ms = FIRST_REDIAL_MS;
    upstream->trouble.text[0] = '\0';
    follow_list(uplink, upstream->beacon, upstream);
    judge_leader(uplink, upstream);
    NOTIFY(uplink, news);
}

static void disconnect(struct upstream *upstream)
{
    link_close(upstream->link);
    wire_free(upstream->beacon);
    wire_free(upstream->survey);
    upstream->link = NULL;
    upstream->beacon = upstream->survey = NULL;
    upstream->asked_ms = 0;
    if (upstream->uplink->leader == upstream)
        upstream->uplink->leader = NULL;
}

/* Thousands of nodes that all call a head as soon as it is back would keep the other heads from it.
 * So those that have a leader take their time: half a millisecond for each node. */
static int64_t longest_redial_ms(const struct uplink *uplink)
{
    const Beacon *beacon = uplink->leader ? uplink->leader->beacon : NULL;

    if (!beacon || uplink->host->identity->role != ROLE_NODE)
        return LAST_REDIAL_MS;
    return MAX(MIN(beacon->node_count / 2, 2 * beacon->ping_interval_ms), LAST_REDIAL_MS);
}

static void redial_later(struct upstream *upstream)
{
    const struct uplink *uplink = upstream->uplink;
    int64_t longest_ms = longest_redial_ms(uplink);
    uint64_t wait_ms = (uint64_t)(longest_ms > LAST_REDIAL_MS ? longest_ms : upstream->redial_ms);

    timer_set(&upstream->redial, (int64_t)(wait_ms - loop_random(uplink->host->loop) % wait_ms));
    upstream->redial_ms = MIN(2 * upstream->redial_ms, LAST_REDIAL_MS);
}

static void on_closed(void *context, struct link *link, bool refused, const char *why)
{
    struct upstream *upstream = context;

    (void)link, (void)refused;
    if (!same(why, upstream->trouble.text))
        log_line("no link to %s at %s: %s", upstream->name, upstream->head->address, why);
    error_set(&upstream->trouble, "%s", why);

    bool was_leader = upstream == upstream->uplink->leader;

    disconnect(upstream);
    TREE_EACH (struct upstream, each, &upstream->uplink->heads)
        if (each == upstream || (was_leader && !each->link))
            redial_later(each);
    NOTIFY(upstream->uplink, news);
}

static void dial(void *context)
{
    static const struct link_handlers handlers = {on_opened, on_message, on_closed};
    struct upstream *upstream = context;
    struct host *host = upstream->uplink->host;

    upstream->link = link_dial(host->loop, host->credentials, upstream->name,
                               upstream->head->address, &handlers, upstream);
}

static void learn_head(struct uplink *uplink, const HeadRecord *head)
{
    struct upstream *upstream = tree_find(&uplink->heads, &head->name);

    if (upstream) {
        /* An address that works stays, since this host may know the head by another route. */
        if (*upstream->trouble.text && !upstream->beacon)
            wire_set(&upstream->head->address, head->address);
        upstream->head->witness = head->witness;
        return;
    }
    upstream = NEW(struct upstream);
    *upstream = (struct upstream){.head = wire_copy(head), uplink, .redial_ms = FIRST_REDIAL_MS};
    upstream->name = upstream->head->name;
    timer_init(&upstream->redial, uplink->host->loop, dial, upstream);
    timer_set(&upstream->redial, 0);
    tree_insert(&uplink->heads, upstream);
}

static bool lists(const Beacon *beacon, const char *name)
{
    for (size_t i = 0; i < beacon->n_members; i++)
        if (beacon->members[i]->head && same(beacon->members[i]->head->name, name))
            return true;
    return false;
}

static void learn_from(struct uplink *uplink, const Beacon *beacon)
{
    for (size_t i = 0; i < beacon->n_members; i++)
        if (beacon->members[i]->head)
            learn_head(uplink, beacon->members[i]->head);
    for (size_t i = 0; i < beacon->n_revoked_heads; i++)
        links_revoke(uplink->host->credentials, beacon->revoked_heads[i]);
}

/* So that a host finds its way after every head in its configuration has been replaced. */
static void remember(struct uplink *uplink, const Beacon *beacon)
{
    Beacon *lasting = WIRE_NEW(beacon);

    for (size_t i = 0; i < beacon->n_members; i++) {
        MemberView *member = wire_copy(beacon->members[i]);

        member->voter = member->in_touch = false;
        APPEND(lasting->members, lasting->n_members, member);
    }
    for (size_t i = 0; i < beacon->n_revoked_heads; i++)
        APPEND(lasting->revoked_heads, lasting->n_revoked_heads, beacon->revoked_heads[i]);
    if (!uplink->remembered || !wire_equal(lasting, uplink->remembered))
        host_remember(uplink->host, HEADS_FILE, lasting);
    wire_free(uplink->remembered);
    uplink->remembered = lasting;
}

/* The configuration is only a way in. The heads themselves know who the heads are. */
static void follow_list(struct uplink *uplink, const Beacon *beacon, const struct upstream *teller)
{
    bool from_leader = beacon->leading && beacon->term >= uplink->term;

    if (!from_leader && (uplink->leader || beacon->applied_index < uplink->list_index))
        return;
    uplink->list_index = beacon->applied_index;
    learn_from(uplink, beacon);
    if (!from_leader)
        return;
    remember(uplink, beacon);

    for (struct upstream *next, *upstream = tree_first(&uplink->heads); upstream; upstream = next) {
        next = tree_after(&uplink->heads, upstream);
        if (upstream == teller || lists(beacon, upstream->name))
            continue;
        disconnect(upstream);
        timer_stop(&upstream->redial);
        tree_remove(&uplink->heads, upstream);
        wire_free(upstream->head);
        free(upstream);
    }
}

struct uplink *uplink_new(struct host *host)
{
    struct uplink *uplink = NEW(struct uplink);

    *uplink = (struct uplink){host, TREE(struct upstream, by_name, by_name),
                              .ping_interval_ms = FIRST_PING_MS};
    for (size_t i = 0; i < host->config.head_count; i++)
        learn_head(uplink, host->config.heads[i]);
    uplink->remembered = host_recall(host, HEADS_FILE, &beacon__descriptor);
    if (uplink->remembered)
        learn_from(uplink, uplink->remembered);
    timer_init(&uplink->ping, host->loop, on_ping_timer, uplink);
    timer_set(&uplink->ping, FIRST_PING_MS);
    return uplink;
}

void uplink_subscribe(struct uplink *uplink, struct subscriber *subscriber)
{
    LL_APPEND(uplink->subscribers, subscriber);
}

void uplink_send(struct uplink *uplink, const Message *message)
{
    if (uplink->leader)
        link_send(uplink->leader->link, message);
}

bool upstream_answers(const struct upstream *upstream, int64_t patience_ms)
{
    return upstream->beacon &&
           (!upstream->asked_ms ||
            loop_now_ms(upstream->uplink->host->loop) - upstream->asked_ms <= patience_ms);
}
