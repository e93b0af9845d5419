#include "model/resources/amount.h"

#include "base/alloc.h"
#include "wire/object.h"

/* As large as a size, so that sums over a cluster cannot overflow. */
#define MAX_NUMBER MAX_SIZE_BYTES

Amount *amount_new(const struct resource *resource, int64_t number)
{
    Amount *amount = WIRE_NEW(amount);

    wire_set(&amount->name, resource->name);
    amount->type = resource->type;
    amount->number = number;
    amount->consumable = resource->consumable;
    amount->slot = resource->slot;
    return amount;
}

static bool parse(const struct resource *resource, const char *text, int64_t *number,
                  struct error *error)
{
    switch (resource->type) {
    case TYPE__BOOLEAN:
        return parse_boolean(text, number, error);
    case TYPE__INTEGER:
        return parse_integer(text, resource->min, resource->max ? resource->max : MAX_NUMBER,
                             number, error);
    case TYPE__DECIMAL:
        return parse_decimal(text, number, error);
    case TYPE__SIZE:
        return parse_size(text, number, error);
    case TYPE__DURATION:
        return parse_duration(text, number, error) &&
               (*number >= resource->min || fail(error, "%.64s is too little", text));
    default:
        return *text || fail(error, "it is empty");
    }
}

struct outcome amount_parse(const struct resource *resource, const char *text, Amount **amount)
{
    struct error error;
    int64_t number = 0;

    *amount = NULL;
    if (!parse(resource, text, &number, &error))
        return refuse(STATUS__BAD_VALUE, "%s: %s", resource->name, error.text);
    *amount = amount_new(resource, number);
    if (resource->type == TYPE__TEXT || resource->type == TYPE__LIST)
        wire_set(&(*amount)->text, text);
    return done();
}

const char *amount_text(const Amount *amount, struct shown *buffer)
{
    *buffer = show_typed(amount->type, amount->number);
    return *amount->text ? amount->text : buffer->text;
}

bool amount_is_number(const Amount *amount)
{
    return amount->type != TYPE__BOOLEAN && !*amount->text;
}

bool amount_satisfies(const Amount *there, const Amount *asked)
{
    int64_t number = there ? there->number : 0;

    if (amount_is_number(asked))
        return number >= asked->number;
    if (asked->type == TYPE__BOOLEAN)
        return number == asked->number;
    if (!there || asked->type == TYPE__TEXT)
        return there && same(there->text, asked->text);
    EACH_ITEM (item, asked->text)
        if (!list_has(there->text, item.text))
            return false;
    return true;
}

static size_t index_of(struct amounts list, const char *name)
{
    size_t i = 0;

    while (i < list.count && !same(list.all[i]->name, name))
        i++;
    return i;
}

const Amount *amounts_find(struct amounts list, const char *name)
{
    size_t i = index_of(list, name);

    return i < list.count ? list.all[i] : NULL;
}

void amounts_put(Amount ***all, size_t *count, Amount *amount)
{
    size_t i = index_of((struct amounts){*all, *count}, amount->name);

    if (i == *count)
        APPEND(*all, *count, NULL);
    wire_free((*all)[i]);
    (*all)[i] = amount;
}

void amounts_remove(Amount ***all, size_t *count, const char *name)
{
    size_t i = index_of((struct amounts){*all, *count}, name);

    if (i < *count) {
        wire_free((*all)[i]);
        REMOVE(*all, *count, i);
    }
}

void amounts_clear(Amount ***all, size_t *count)
{
    while (*count > 0)
        wire_free((*all)[--*count]);
}
