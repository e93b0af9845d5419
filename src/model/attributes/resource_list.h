/* resource_list.h - attributes that come one to a resource, such as resources_max.mem. */
#pragma once

#include "model/attributes/attribute.h"

#define LEVEL(level) (1U << (level))

/* The rest of a row whose list is the repeated Amount `field`, for resources of those LEVELs. */
#define RESOURCE_LIST(type, field, levels)                                                         \
    .offset = offsetof(type, field), .variant = (levels), .set = set_listed_resource,              \
    .show = show_resource_list

/* Not a level: the list takes only resources that are numbers. */
#define NUMBERS_ONLY (1U << 16)

struct outcome set_listed_resource(const struct attribute *row, const struct edit *edit);
void show_resource_list(Object *object, const struct attribute *row, const struct subject *subject);

/* The list of a row that was made with RESOURCE_LIST(). */
struct amounts resource_list_of(const struct attribute *row, const void *record);

/* Adds the value of one resource of the row's list. */
Value *show_listed_resource(Object *object, const struct attribute *row, const Amount *amount);
Value *show_slot(Object *object, const struct attribute *row, const struct state *state,
                 uint32_t slot, int64_t number);
