#include "head/dry_runs.h"

#include <utlist.h>

#include "base/alloc.h"
#include "head/query.h"
#include "head/sessions.h"
#include "head/upgrade.h"
#include "model/cluster/token.h"
#include "model/verbs/trial.h"
#include "net/timer.h"

enum {
    SHARE_MS = 5 /* of each turn of the loop */
};

struct pending_run {
    uint64_t session;
    Request *request;
    TokenRecord *token;
    struct error upgrade_advice;
    struct dry_run *run; /* NULL until it is this one's turn */
    Reply *reply;
    struct pending_run *prev, *next;
};

struct dry_runs {
    struct head *head;
    struct pending_run *pending; /* the oldest first */
    struct timer timer;
};

static void drop_first(struct dry_runs *runs)
{
    struct pending_run *first = runs->pending;

    DL_DELETE(runs->pending, first);
    if (first->run)
        dry_run_free(first->run);
    wire_free(first->request);
    wire_free(first->token);
    wire_free(first->reply);
    free(first);
}

/* Returns false, with the outcome, if that was the last. */
static bool take_step(const struct head *head, struct pending_run *first, struct outcome *outcome)
{
    const Caller *caller;

    if (first->run)
        return dry_run_step(first->run, first->reply, outcome);
    *outcome =
        identify(head->state, first->request->caller, head_now_ms(head), &caller, &first->token);
    if (refused(outcome))
        return false;
    first->upgrade_advice = upgrade_advice(head);
    first->run = dry_run_new(head->state, caller, first->request->query->trial,
                             first->upgrade_advice.text, head_now_ms(head));
    return true;
}

static void work(void *context)
{
    struct dry_runs *runs = context;
    const struct head *head = runs->head;
    int64_t until_ms = loop_now_ms(head->host->loop) + SHARE_MS;

    while (runs->pending && !head->state->is_half_configured &&
           loop_now_ms(head->host->loop) < until_ms) {
        struct pending_run *first = runs->pending;
        struct outcome outcome;

        if (take_step(head, first, &outcome))
            continue;
        reply_set_outcome(first->reply, head->state, &outcome);
        sessions_reply(head->sessions, first->session, first->request->serial, first->reply);
        drop_first(runs);
    }
    if (runs->pending)
        timer_set(&runs->timer, head->state->is_half_configured);
}

struct dry_runs *dry_runs_new(struct head *head)
{
    struct dry_runs *runs = NEW(struct dry_runs);

    runs->head = head;
    timer_init(&runs->timer, head->host->loop, work, runs);
    return runs;
}

void dry_runs_reset(struct dry_runs *runs)
{
    while (runs->pending)
        drop_first(runs);
}

void dry_runs_add(struct dry_runs *runs, uint64_t session, Request *request)
{
    struct pending_run *added = NEW(struct pending_run);

    added->session = session;
    added->request = request;
    added->reply = WIRE_NEW(reply);
    DL_APPEND(runs->pending, added);
    timer_within(&runs->timer, 0);
}
