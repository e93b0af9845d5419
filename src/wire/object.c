#include "wire/object.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/units.h"

Object *reply_add_object(Reply *reply, Kind kind, const char *name)
{
    Object *object = WIRE_NEW(object);

    object->kind = kind;
    wire_set(&object->name, name);
    APPEND(reply->objects, reply->n_objects, object);
    return object;
}

Value *object_add_text(Object *object, const char *name, const char *text)
{
    Value *value = WIRE_NEW(value);

    wire_set(&value->name, name);
    wire_set(&value->text, text);
    APPEND(object->values, object->n_values, value);
    return value;
}

Value *object_add_number(Object *object, const char *name, Type type, int64_t number)
{
    Value *value = object_add_text(object, name, "");

    value->type = type;
    value->number = number;
    if (type == TYPE__BOOLEAN)
        wire_set(&value->text, number ? "True" : "False");
    else if (type == TYPE__SIZE)
        wire_set(&value->text, show_size(number).text);
    else if (type == TYPE__DURATION)
        wire_set(&value->text, show_duration(number).text);
    else if (type == TYPE__TIME)
        wire_set(&value->text, show_utc(number).text);
    else
        wire_printf(&value->text, "%" PRId64, number);
    return value;
}

void value_add_item(Value *value, const char *item)
{
    APPEND(value->items, value->n_items, copy_string(item));
}

void value_join_items(Value *value, const char *separator)
{
    struct text text = {0};

    for (size_t i = 0; i < value->n_items; i++)
        text_printf(&text, "%s%s", i ? separator : "", value->items[i]);
    wire_set(&value->text, text_string(&text));
    text_free(&text);
}
