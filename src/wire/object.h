/* object.h - building the objects that queries return. The results are owned by their parents. */
#pragma once

#include "base/units.h"
#include "wire/wire.h"

/* A number as people write that type. */
struct shown show_typed(Type type, int64_t number);

Object *reply_add_object(Reply *reply, Kind kind, const char *name);

/* The value's text is `number` as people write that type. */
Value *object_add_number(Object *object, const char *name, Type type, int64_t number);
Value *object_add_text(Object *object, const char *name, const char *text);

/* Adds an item to a value of type LIST or VARIABLES. */
void value_add_item(Value *value, const char *item);

/* Sets the text of such a value to its items, joined by `separator`. */
void value_join_items(Value *value, const char *separator);
