/* events.c - elections, changes of heads and nodes, and who changed which setting. */
#include <stdio.h>

#include "base/alloc.h"
#include "cli/muster/command.h"
#include "cli/muster/survey.h"

struct event_listing {
    const char *topic; /* NULL for all */
    json_t *events;
};

static void collect(void *context, const struct muster_object *event)
{
    struct event_listing *listing = context;
    const struct muster_value *time = muster_get(event, "time");
    const char *topic = muster_get(event, "topic")->text;

    if (!listing->topic || same_ignoring_case(listing->topic, topic))
        json_array_append_new(
            listing->events,
            must(json_pack("{sI ss sI ss so}", "number", strtoll(event->name, NULL, 10), "time",
                           time->text, "time_ms", (json_int_t)time->number, "topic", topic, "text",
                           json_text(muster_get(event, "text")->text))));
}

static int run(int argc, char **argv)
{
    struct event_listing listing = {.events = must(json_array())};
    const char *directory = NULL;
    bool as_json = false;
    const struct flag flags[] = {{"dir", FLAG_TEXT, &directory},
                                 {"topic", FLAG_TEXT, &listing.topic},
                                 {"json", FLAG_SWITCH, &as_json},
                                 {0}};
    const json_t *event;
    size_t i;

    read_flags(&events_command, argc, argv, flags, 0, 0);

    struct muster *muster = connect_to(directory);

    require(muster, muster_list(muster, MUSTER_EVENT, NULL, NULL, collect, &listing));
    if (as_json)
        print_json(listing.events);
    else
        json_array_foreach (listing.events, i, event)
            printf("%s  %-8s  %s\n", text_in(event, "time"), text_in(event, "topic"),
                   text_in(event, "text"));
    json_decref(listing.events);
    muster_close(muster);
    return 0;
}

const struct subcommand events_command = {
    "events",
    "list what has happened to the cluster",
    "usage: muster events [--topic election|heads|node|setting|trust|restore] [--json] [--dir D]\n"
    "\n"
    "Lists the last 20,000 events, oldest first.\n"
    "\nexample: muster events --topic election\n",
    run,
};
