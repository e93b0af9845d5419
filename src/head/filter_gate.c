#include "head/filter_gate.h"

#include <stdlib.h>
#include <utlist.h>

#include "base/alloc.h"
#include "base/log.h"
#include "head/filter_call.h"
#include "head/filter_process.h"
#include "net/timer.h"
#include "wire/filter_source.h"

enum {
    MAX_OPEN_CALLS = 16,
    STALL_MS = 15000, /* the process bounds its own CPU time, so this is for one that is stuck */
};

struct held_request {
    uint64_t session;
    Request *request;
    bool is_called; /* the filters have been asked */
    struct held_request *prev, *next;
};

struct filter_gate {
    struct head *head;
    filtered_fn *pass;
    struct held_request *held;   /* the oldest first */
    struct held_request *unseen; /* the first of them that has yet to be looked at */
    int open_calls;
    struct link *link;
    uint64_t
        told_event; /* each change of policy is an event, and the process knows those up to this */
    struct timer stall, resumption;
};

static void pass_first(struct filter_gate *gate, const FilterVerdict *verdict)
{
    struct held_request *first = gate->held;

    DL_DELETE(gate->held, first);
    gate->pass(gate->head, first->session, first->request, verdict);
    free(first);
}

static void refuse_first(struct filter_gate *gate, const char *why)
{
    FilterVerdict verdict = FILTER_VERDICT__INIT;

    verdict.refuses = true;
    verdict.message = format_string("a submit filter has failed: %s; tell a manager", why);
    log_line("%s", verdict.message);
    pass_first(gate, &verdict);
    free(verdict.message);
}

static void hang_up(struct filter_gate *gate)
{
    link_close(gate->link);
    gate->link = NULL;
    gate->open_calls = 0;
    gate->unseen = gate->held;
    timer_stop(&gate->stall);
}

static void advance(void *context);

/* Only the first open call is to blame. The others are made again. */
static void lose_process(struct filter_gate *gate, const char *why)
{
    if (gate->open_calls > 0)
        refuse_first(gate, why);
    hang_up(gate);
    timer_set(&gate->resumption, 0);
}

static void on_message(void *context, struct link *link, Message *message)
{
    struct filter_gate *gate = context;

    (void)link;
    if (message->kind_case != MESSAGE__KIND_FILTER_VERDICT || gate->open_calls == 0)
        return;
    gate->open_calls--;
    timer_stop(&gate->stall);
    pass_first(gate, message->filter_verdict);
    advance(gate);
}

static void on_closed(void *context, struct link *link, bool refused, const char *why)
{
    struct filter_gate *gate = context;

    (void)link, (void)refused, (void)why;
    gate->link = NULL;
    lose_process(gate, OUT_OF_TIME);
}

static void on_stall(void *gate)
{
    lose_process(gate, "it did not answer");
}

static bool call_filters(struct filter_gate *gate, const Request *request)
{
    static const struct link_handlers handlers = {NULL, on_message, on_closed};
    const struct state *state = gate->head->state;
    bool is_news = !gate->link || gate->told_event != state->server->last_event;

    if (!gate->link &&
        !(gate->link = start_filter_process(gate->head->host->loop, &handlers, gate)))
        return false;

    FilterCall *call = filter_call_for(state, request, head_now_ms(gate->head), is_news);

    link_send(gate->link, &MESSAGE(FILTER_CALL, filter_call, call));
    gate->told_event = state->server->last_event;
    gate->open_calls++;
    wire_free(call);
    return true;
}

static void advance(void *context)
{
    struct filter_gate *gate = context;
    const struct state *state = gate->head->state;

    for (;;) {
        while (gate->held && gate->held != gate->unseen && !gate->held->is_called)
            pass_first(gate, NULL);

        struct held_request *next = gate->unseen;

        if (!next || gate->open_calls == MAX_OPEN_CALLS || state->is_half_configured)
            break;
        gate->unseen = next->next;
        next->is_called = needs_filtering(state, next->request);
        if (next->is_called && !call_filters(gate, next->request))
            refuse_first(gate, "muster-filter cannot be started");
    }
    if (gate->unseen && state->is_half_configured)
        timer_set(&gate->resumption, 1);
    if (gate->open_calls > 0)
        timer_within(&gate->stall, STALL_MS);
}

struct filter_gate *filter_gate_new(struct head *head, filtered_fn *pass)
{
    struct filter_gate *gate = NEW(struct filter_gate);

    *gate = (struct filter_gate){head, pass};
    timer_init(&gate->stall, head->host->loop, on_stall, gate);
    timer_init(&gate->resumption, head->host->loop, advance, gate);
    return gate;
}

void filter_gate_enter(struct filter_gate *gate, uint64_t session, Request *request)
{
    bool is_in_line = gate->held && request->kind_case == REQUEST__KIND_CHANGE;

    if (!is_in_line && !needs_filtering(gate->head->state, request)) {
        gate->pass(gate->head, session, request, NULL);
        return;
    }

    struct held_request *held = NEW(struct held_request);

    *held = (struct held_request){session, request};
    DL_APPEND(gate->held, held);
    if (!gate->unseen)
        gate->unseen = held;
    advance(gate);
}

void filter_gate_reset(struct filter_gate *gate)
{
    while (gate->held) {
        struct held_request *first = gate->held;

        DL_DELETE(gate->held, first);
        wire_free(first->request);
        free(first);
    }
    hang_up(gate);
}
