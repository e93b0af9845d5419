#include "model/event.h"

#include <stdarg.h>
#include <stdio.h>

void add_event(struct state *state, const char *topic, const char *format, ...)
{
    uint64_t number = ++state->server->last_event;
    EventRecord event = EVENT_RECORD__INIT;
    va_list arguments;
    char text[1024];

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    event.time_ms = state->server->now_ms;
    event.topic = lend(topic);
    event.text = make_printable(text);
    records_save(state->records, key_by_number(SHELF_EVENTS, number), &event);
    if (number > MAX_EVENTS)
        records_erase(state->records, key_by_number(SHELF_EVENTS, number - MAX_EVENTS));
}
