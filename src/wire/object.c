#include "wire/object.h"

#include "base/alloc.h"

struct shown show_typed(Type type, int64_t number)
{
    switch (type) {
    case TYPE__BOOLEAN:
        return number ? (struct shown){"True"} : (struct shown){"False"};
    case TYPE__SIZE:
        return show_size(number);
    case TYPE__DURATION:
        return show_duration(number);
    case TYPE__TIME:
        return show_utc(number);
    case TYPE__DECIMAL:
        return show_decimal(number);
    default:
        return show_integer(number);
    }
}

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
    Value *value = object_add_text(object, name, show_typed(type, number).text);

    value->type = type;
    value->number = number;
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
