/* why.c - why a job waits, or why it got its nodes. */
#include <stdio.h>

#include "base/alloc.h"
#include "cli/muster/command.h"
#include "cli/muster/survey.h"

static json_t *runner_up_as_json(const char *text)
{
    size_t length = strcspn(text, " ");

    return json_pack("{ss% so}", "node", text, length, "reason", json_text(text + length + 1));
}

static json_t *value_as_json(const struct muster_value *value)
{
    if (value->type == MUSTER_BOOLEAN)
        return json_boolean(value->number);
    if (value->type == MUSTER_INTEGER || value->type == MUSTER_TIME)
        return json_integer(value->number / (value->type == MUSTER_TIME ? 1000 : 1));
    if (value->type != MUSTER_LIST)
        return json_text(value->text);

    json_t *items = json_array();

    for (size_t i = 0; i < value->item_count; i++)
        json_array_append_new(
            items,
            (same(value->name, "runners_up") ? runner_up_as_json : json_text)(value->items[i]));
    return items;
}

static void print_as_json(void *unused, const struct muster_object *reason)
{
    json_t *json = must(json_pack("{ss}", "job", reason->name));

    (void)unused;
    for (size_t i = 0; i < reason->value_count; i++)
        json_object_set_new(json, reason->values[i].name, value_as_json(&reason->values[i]));
    print_json(json);
    json_decref(json);
}

static void print_sentences(void *unused, const struct muster_object *reason)
{
    const struct muster_value *sentences = muster_get(reason, "sentences");

    (void)unused;
    for (size_t i = 0; i < sentences->item_count; i++)
        puts(sentences->items[i]);
}

static int run(int argc, char **argv)
{
    const char *directory = NULL;
    bool as_json = false;
    const struct flag flags[] = {
        {"json", FLAG_SWITCH, &as_json}, {"dir", FLAG_TEXT, &directory}, {0}};
    const char *job = *read_flags(&why_command, argc, argv, flags, 1, 1);
    struct muster *muster = connect_to(directory);

    require(muster, muster_why(muster, job, as_json ? print_as_json : print_sentences, NULL));
    muster_close(muster);
    return 0;
}

const struct subcommand why_command = {
    "why",
    "say why a job waits, or why it got its nodes",
    "usage: muster why JOB [--json] [--dir D]\n"
    "\n"
    "Of a waiting job: its place in line, what blocks it, its estimated start, and what would "
    "start\n"
    "it sooner. Of any other: its nodes, the rule that chose them, and why others lost.\n"
    "\nexample: muster why 7\n",
    run,
};
