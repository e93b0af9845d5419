#include "head/upkeep.h"

#include "base/alloc.h"
#include "head/proposer.h"
#include "head/takeover.h"
#include "head/time_zone.h"
#include "head/upgrade.h"
#include "model/apply.h"
#include "model/cluster/cluster.h"
#include "net/timer.h"

enum {
    INTERVAL_MS = 1000,
    BREATH_MS = 3, /* between the slices of a backlog */
};

struct upkeep {
    struct head *head;
    bool is_expiring; /* that is proposed, and not yet applied */
    int64_t calendar_due_ms;
    struct timer expiry;
    struct timer news;
};

static void on_expired(struct head *head, const struct callback *callback,
                       const struct outcome *outcome)
{
    bool behind = expiry_due_ms(head->state) <= head->state->server->now_ms;

    (void)callback, (void)outcome;
    head->upkeep->is_expiring = false;
    timer_set(&head->upkeep->expiry, behind ? BREATH_MS : INTERVAL_MS);
}

static void check_expiry(void *context)
{
    struct upkeep *upkeep = context;
    const struct head *head = upkeep->head;

    upkeep->is_expiring = expiry_due_ms(head->state) <= head_now_ms(head);
    if (upkeep->is_expiring)
        propose(head->proposer, &COMMAND(EXPIRE, expire, &(Expire)EXPIRE__INIT),
                (struct callback){on_expired});
    else
        timer_set(&upkeep->expiry, INTERVAL_MS);
}

static Leadership *describe_leadership(const struct head *head)
{
    const ServerRecord *server = head->state->server;
    Leadership *leadership = WIRE_NEW(leadership);

    wire_set(&leadership->leader, head->host->identity->name);
    wire_set(&leadership->takeover, takeover_reason(head->takeover));
    leadership->term = replica_status(head->replica).term;
    leadership->version = format_of_all_heads(head);
    for (size_t i = 0; i < server->n_heads; i++) {
        struct member_status member = replica_member(head->replica, server->heads[i]->name);

        if (member.voter) {
            Voter *voter = WIRE_NEW(voter);

            wire_set(&voter->name, server->heads[i]->name);
            voter->member_id = member.id;
            APPEND(leadership->voters, leadership->n_voters, voter);
        }
    }
    return leadership;
}

static void report_divergences(const struct head *head)
{
    const ServerRecord *server = head->state->server;

    for (size_t i = 0; i < server->n_heads; i++) {
        struct divergence last = replica_member(head->replica, server->heads[i]->name).divergence;
        Divergence news = DIVERGENCE__INIT;

        news.head = server->heads[i]->name;
        news.index = last.index;
        news.outvoted = last.outvoted;
        if (last.index && divergence_is_news(server, &news))
            propose(head->proposer, &COMMAND(DIVERGENCE, divergence, &news), (struct callback){0});
    }
}

/* A state that has none is in UTC. */
static void renew_calendar(struct upkeep *upkeep)
{
    const struct head *head = upkeep->head;
    Calendar *calendar = local_calendar(head_now_ms(head));

    if (head->state->calendar ? !wire_equal(calendar, head->state->calendar)
                              : calendar->n_changes_ms || calendar->offsets_s[0])
        propose(head->proposer, &COMMAND(CALENDAR, calendar, calendar), (struct callback){0});
    upkeep->calendar_due_ms = head_now_ms(head) + HOUR_MS;
    wire_free(calendar);
}

static void check_news(void *context)
{
    struct upkeep *upkeep = context;
    const struct head *head = upkeep->head;
    Leadership *leadership = describe_leadership(head);

    if (leadership_is_news(head->state, leadership))
        propose(head->proposer, &COMMAND(LEADERSHIP, leadership, leadership), (struct callback){0});
    if (format_has_command(head->state, COMMAND__KIND_DIVERGENCE))
        report_divergences(head);
    if (format_has_command(head->state, COMMAND__KIND_CALENDAR) &&
        head_now_ms(head) >= upkeep->calendar_due_ms)
        renew_calendar(upkeep);
    takeover_told(head->takeover);
    wire_free(leadership);
    timer_set(&upkeep->news, INTERVAL_MS);
}

struct upkeep *upkeep_new(struct head *head)
{
    struct upkeep *upkeep = NEW(struct upkeep);

    upkeep->head = head;
    timer_init(&upkeep->expiry, head->host->loop, check_expiry, upkeep);
    timer_init(&upkeep->news, head->host->loop, check_news, upkeep);
    return upkeep;
}

void upkeep_note_backlog(struct upkeep *upkeep)
{
    if (!upkeep->is_expiring && has_backlog(upkeep->head->state))
        timer_within(&upkeep->expiry, BREATH_MS);
}

void upkeep_note_change(struct upkeep *upkeep)
{
    if (upkeep->head->leading)
        timer_set(&upkeep->news, 0);
}

void upkeep_reset(struct upkeep *upkeep)
{
    upkeep->is_expiring = false;
    upkeep->calendar_due_ms = 0;
    timer_stop(&upkeep->expiry);
    timer_stop(&upkeep->news);
    if (upkeep->head->leading)
        timer_set(&upkeep->expiry, INTERVAL_MS);
    upkeep_note_change(upkeep);
}
