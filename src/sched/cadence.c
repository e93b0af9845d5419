/* cadence.c - when passes run: on every change, or in cycles. */
#include <sys/param.h>

#include "model/policy/budget.h"
#include "model/policy/choices.h"
#include "model/reservations/reservation.h"
#include "sched/sched.h"

static bool runs_in_cycles(const struct state *state)
{
    return CHOSEN(sched_trigger, state->server->sched_trigger) == IN_CYCLES;
}

int64_t next_start_ms(const struct state *state, unsigned kind, int64_t time_ms)
{
    const ServerRecord *server = state->server;
    bool backfills = kind == STARTS_BACKFILL;
    int64_t interval_ms =
        1000 * (backfills ? server->backfill_interval_s : server->scheduler_iteration_s);

    if (!runs_in_cycles(state) || time_ms == NEVER)
        return time_ms;

    int64_t cycles = (MAX(time_ms - server->cycles_began_ms, 0) + interval_ms - 1) / interval_ms;

    return server->cycles_began_ms + MAX(cycles, backfills) * interval_ms;
}

unsigned starts_due(const struct state *state, int64_t after_ms, int64_t by_ms)
{
    unsigned due = 0;

    for (unsigned kind = STARTS_IN_ORDER; kind <= STARTS_BACKFILL; kind *= 2)
        if (!runs_in_cycles(state) || next_start_ms(state, kind, after_ms + 1) <= by_ms)
            due |= kind;
    return due;
}

int64_t next_pass_ms(const struct state *state, int64_t now_ms)
{
    int64_t renewal_ms = next_renewal_ms(state, now_ms);
    int64_t edge_ms = next_window_edge_ms(state, now_ms);

    if (!runs_in_cycles(state))
        return MIN(now_ms + 1000 * state->server->scheduler_iteration_s, MIN(renewal_ms, edge_ms));

    int64_t in_order_ms = next_start_ms(state, STARTS_IN_ORDER, now_ms + 1);
    int64_t backfill_ms = next_start_ms(state, STARTS_BACKFILL, now_ms + 1);

    return MIN(in_order_ms, backfill_ms);
}
