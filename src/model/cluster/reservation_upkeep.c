#include "model/cluster/reservation_upkeep.h"

#include <sys/param.h>

#include "model/cluster/catalog.h"
#include "model/policy/budget.h"
#include "model/reservations/booking.h"
#include "model/state/event.h"

enum {
    MENDING_INTERVAL_MS = 2000
};

static int64_t end_of(const ReservationRecord *record)
{
    return record->duration_s ? record->start_ms + 1000 * record->duration_s : NEVER;
}

static int64_t mending_due_ms(const struct state *state, const struct reservation *reservation)
{
    return needs_mending(state, reservation)
               ? reservation->record->last_mending_ms + MENDING_INTERVAL_MS
               : NEVER;
}

int64_t reservations_due_ms(const struct state *state)
{
    int64_t due_ms = NEVER;

    TREE_EACH (const struct reservation, reservation, &state->reservations)
        due_ms = MIN(due_ms, MIN(end_of(reservation->record), mending_due_ms(state, reservation)));
    return due_ms;
}

static void close_window(struct state *state, struct reservation *reservation)
{
    struct reservation_use use = reservation_use_by(state, reservation, state->server->now_ms);
    ReservationRecord *record = reservation->record;

    add_event(state, "reservation",
              PHRASE(RESERVATION_OVER, WORD(reservation->name),
                     WORD(show_hours(use.unused_core_s).text),
                     WORD(show_hours(use.held_core_s).text)));
    record->start_ms = window_after(state, record, state->server->now_ms).start_ms;
    record->used_core_ms = 0;
    if (record->start_ms == NEVER)
        catalog_delete(state, KIND__RESERVATION, reservation);
    else
        catalog_save(state, KIND__RESERVATION, reservation);
}

void reservations_advance(struct state *state)
{
    for (struct reservation *next, *reservation = tree_first(&state->reservations); reservation;
         reservation = next) {
        next = tree_after(&state->reservations, reservation);
        if (end_of(reservation->record) <= state->server->now_ms) {
            close_window(state, reservation);
        } else if (mending_due_ms(state, reservation) <= state->server->now_ms) {
            reservation->record->last_mending_ms = state->server->now_ms;
            mend_reservation(state, reservation);
            reservation_save(state, reservation);
        }
    }
}
