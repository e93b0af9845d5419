/* schedule.c - what runs and is planned on a page of nodes, and what closes them to jobs. */
#include "base/alloc.h"
#include "base/hostlist.h"
#include "base/json.h"
#include "web/api.h"
#include "web/convert.h"

static void note_booking(void *nodes, const struct muster_object *object)
{
    if (object->kind == MUSTER_NODE)
        append_flat(nodes, object);

    json_t *node = json_array_get(nodes, json_array_size(nodes) - 1);

    if (object->kind == MUSTER_NODE)
        json_object_set_new(node, "jobs", json_array());
    else
        append_flat(json_object_get(node, "jobs"), object);
}

/* Each attribute names the nodes that are closed to jobs in that way. */
static const struct closure {
    enum muster_kind kind;
    const char *attribute, *shown_as;
} closures[] = {
    {MUSTER_RESERVATION, "held_nodes", "reservation"}, {MUSTER_MAINTENANCE, "waiting", "waiting"},
    {MUSTER_MAINTENANCE, "draining", "draining"},      {MUSTER_MAINTENANCE, "patching", "patching"},
    {MUSTER_MAINTENANCE, "rebooting", "rebooting"},    {MUSTER_MAINTENANCE, "checking", "checking"},
};

static json_t *describe_closure(const struct closure *closure, const struct muster_object *object)
{
    json_t *shown = must(json_pack("{ss ss}", "name", object->name, "kind", closure->shown_as));

    EACH_ITEM (name, "start,end")
        if (muster_get(object, name.text))
            json_object_set_new(shown, name.text,
                                json_integer(muster_get(object, name.text)->number));
    if (muster_get(object, "repeats"))
        json_object_set_new(shown, "repeats", json_text(muster_get(object, "repeats")->text));
    return shown;
}

static void note_closures(void *by_node, const struct muster_object *object)
{
    ARRAY_EACH (closure, closures) {
        const struct muster_value *nodes = muster_get(object, closure->attribute);
        struct text names = {0};

        if (closure->kind == object->kind && nodes)
            hostlist_expand(nodes->text, &names, &(struct error){0});
        EACH_WORD (name, text_bytes(&names))
            if (json_object_get(by_node, name))
                json_array_append_new(json_object_get(by_node, name),
                                      describe_closure(closure, object));
        text_free(&names);
    }
}

/* Heads of release 0.1.0 refuse these queries, and have no such things. */
static void add_closures(struct muster *muster, json_t *nodes)
{
    json_t *by_node = must(json_object()), *node;
    size_t i;

    json_array_foreach (nodes, i, node) {
        json_object_set_new(node, "closures", json_array());
        json_object_set(by_node, json_string_value(json_object_get(node, "name")),
                        json_object_get(node, "closures"));
    }
    muster_list(muster, MUSTER_RESERVATION, NULL, NULL, note_closures, by_node);
    muster_list(muster, MUSTER_MAINTENANCE, NULL, NULL, note_closures, by_node);
    json_decref(by_node);
}

void get_schedule(struct call *call)
{
    const struct muster_filter filter = {.limit = 1, .cursor = parameter(call, "cursor")};
    json_t *nodes = collect(call, MUSTER_BOOKING, NULL, &filter, note_booking);

    if (!nodes)
        return;

    json_t *cursor = next_cursor(call);

    add_closures(call->muster, nodes);
    answer(call, MHD_HTTP_OK, json_pack("{so so}", "nodes", nodes, "cursor", cursor));
}
