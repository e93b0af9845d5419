#include "web/convert.h"

#include "base/alloc.h"
#include "base/json.h"
#include "base/units.h"

static json_t *json_of(const struct muster_value *value)
{
    json_t *list;

    switch (value->type) {
    case MUSTER_TEXT:
        return json_text(value->text);
    case MUSTER_BOOLEAN:
        return json_boolean(value->number);
    case MUSTER_DECIMAL:
        return json_real((double)value->number / MILLION);
    case MUSTER_VARIABLES:
        return json_variables(value->items, value->item_count);
    case MUSTER_LIST:
        list = must(json_array());
        for (size_t i = 0; i < value->item_count; i++)
            json_array_append_new(list, json_text(value->items[i]));
        return list;
    default:
        return json_integer(value->number);
    }
}

static json_t *text_of(const struct muster_value *value)
{
    return json_text(value->text);
}

static json_t *values_of(const struct muster_object *object,
                         json_t *(*convert)(const struct muster_value *))
{
    json_t *values = must(json_object());

    for (size_t i = 0; i < object->value_count; i++)
        json_object_set_new(values, object->values[i].name, convert(&object->values[i]));
    return values;
}

void append_object(void *array, const struct muster_object *object)
{
    json_array_append_new(array, json_pack("{so so}", "name", json_text(object->name), "attributes",
                                           values_of(object, json_of)));
}

void append_flat(void *array, const struct muster_object *object)
{
    json_t *flat = json_pack("{so*}", "name", *object->name ? json_text(object->name) : NULL);

    json_object_update_new(flat, values_of(object, json_of));
    json_array_append_new(array, flat);
}

void append_with_text(void *array, const struct muster_object *object)
{
    append_object(array, object);
    json_object_set_new(json_array_get(array, json_array_size(array) - 1), "text",
                        values_of(object, text_of));
}

/* Returns false if it is nothing that an attribute could be. */
static bool add_text_of(struct text *text, const json_t *value, bool may_be_list)
{
    const json_t *item;
    size_t i;

    if (json_is_string(value))
        text_printf(text, "%s", json_string_value(value));
    else if (json_is_number(value))
        text_printf(text, "%.15g", json_number_value(value));
    else if (json_is_boolean(value))
        text_printf(text, "%s", json_is_true(value) ? "true" : "false");
    else if (!may_be_list || json_is_object(value))
        return false;
    json_array_foreach (value, i, item) {
        text_separate(text, ",");
        if (!add_text_of(text, item, false))
            return false;
    }
    return true;
}

bool read_attributes(struct call *call, struct words *pairs)
{
    json_t *attributes = json_object_get(call->body, "attributes");
    const json_t *value;
    const char *name;

    if (attributes && !json_is_object(attributes))
        return bad_request(call, "attributes must be an object, like {\"Priority\": 5}");
    json_object_foreach (attributes, name, value) {
        struct text text = {0};
        bool is_valid = add_text_of(&text, value, true);

        words_add(pairs, copy_string(name));
        words_add(pairs, copy_string(text_string(&text)));
        text_free(&text);
        if (!is_valid)
            return bad_request(call, "%.64s must be a string, number, boolean, list or null", name);
    }
    return true;
}

json_t *collect(struct call *call, enum muster_kind kind, const char *name,
                const struct muster_filter *filter, muster_visit *append)
{
    json_t *array = must(json_array());

    if (succeeded(call, muster_list(call->muster, kind, name, filter, append, array)))
        return array;
    json_decref(array);
    return NULL;
}

void answer_with_one(struct call *call, enum muster_kind kind, const char *name,
                     const struct muster_filter *filter, muster_visit *append)
{
    json_t *found = collect(call, kind, name, filter, append);

    if (found)
        answer(call, MHD_HTTP_OK, json_incref(json_array_get(found, 0)));
    json_decref(found);
}

json_t *next_cursor(const struct call *call)
{
    const char *cursor = muster_cursor(call->muster);

    return *cursor ? json_text(cursor) : json_null();
}
