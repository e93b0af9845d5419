#include "model/state/event.h"

enum {
    MAX_TEXT_BYTES = 1023
};

void add_event(struct state *state, const char *topic, Phrase *what)
{
    uint64_t number = ++state->server->last_event;
    EventRecord *event = WIRE_NEW(event_record);

    event->time_ms = state->server->now_ms;
    wire_set(&event->topic, topic);
    phrase_store(state, what, &event->text, &event->text_phrase, MAX_TEXT_BYTES);
    records_save(state->records, key_by_number(SHELF_EVENTS, number), event);
    if (number > MAX_EVENTS)
        records_erase(state->records, key_by_number(SHELF_EVENTS, number - MAX_EVENTS));
    wire_free(event);
}
