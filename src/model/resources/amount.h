/* amount.h - so much of a resource, and lists of such amounts in which no name comes twice. */
#pragma once

#include "model/resources/resource.h"

struct amounts {
    Amount *const *all;
    size_t count;
};

/* The list in a message's repeated field, to read and to change. */
#define AMOUNTS(message, field) ((struct amounts){(message)->field, (message)->n_##field})
#define AMOUNTS_OF(message, field) &(message)->field, &(message)->n_##field

/* These return an amount that the caller owns. */
Amount *amount_new(const struct resource *resource, int64_t number);
struct outcome amount_parse(const struct resource *resource, const char *text, Amount **amount);

/* As people write it. It lasts as long as `amount` and `buffer`. */
const char *amount_text(const Amount *amount, struct shown *buffer);
bool amount_is_number(const Amount *amount);

/* Whether what is there, which may be NULL, satisfies a request for something not consumable. */
bool amount_satisfies(const Amount *there, const Amount *asked);

/* NULL if the list has none of that name. */
const Amount *amounts_find(struct amounts list, const char *name);

/* Takes over `amount`, and puts it in the place of its namesake or else at the end. */
void amounts_put(Amount ***all, size_t *count, Amount *amount);
void amounts_remove(Amount ***all, size_t *count, const char *name);
void amounts_clear(Amount ***all, size_t *count);

/* Adds the consumables of the list, `times` times, to a struct resources or to a node's room. */
static inline void amounts_count(struct amounts list, int64_t *slots, int64_t times)
{
    for (size_t i = 0; i < list.count; i++)
        if (list.all[i]->consumable)
            slots[list.all[i]->slot] += times * list.all[i]->number;
}
