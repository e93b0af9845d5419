#include "model/state/records.h"

#include <assert.h>
#include <string.h>

struct key key_on(enum shelf shelf)
{
    struct key key; /* not zeroed, for its size */

    key.size = 1;
    key.data[0] = (uint8_t)shelf;
    return key;
}

void key_add(struct key *key, const void *data, size_t size)
{
    assert(key->size + size <= sizeof key->data);
    memcpy(key->data + key->size, data, size);
    key->size += size;
}

void key_add_number(struct key *key, uint64_t number)
{
    uint8_t digits[sizeof number];

    put_u64(digits, number);
    key_add(key, digits, sizeof digits);
}

struct key key_by_number(enum shelf shelf, uint64_t number)
{
    struct key key = key_on(shelf);

    key_add_number(&key, number);
    return key;
}

struct key key_by_name(enum shelf shelf, const char *name)
{
    struct key key = key_on(shelf);

    key_add(&key, name, strlen(name) + 1);
    return key;
}

struct bytes key_bytes(const struct key *key)
{
    return (struct bytes){key->data, key->size};
}

void records_save(struct records *records, struct key key, const void *message)
{
    struct text packed = {0};

    if (records == no_records())
        return; /* it would be packed in vain */
    wire_pack(message, &packed);
    records->put(records, key_bytes(&key), text_bytes(&packed));
    text_free(&packed);
}

void records_erase(struct records *records, struct key key)
{
    records->erase(records, key_bytes(&key));
}

void *records_load(struct records *records, struct key key, const ProtobufCMessageDescriptor *type)
{
    struct bytes packed;

    if (!records->get(records, key_bytes(&key), &packed))
        return NULL;

    void *message = wire_unpack(type, packed);

    assert(message); /* we wrote it, and the store has checked it */
    return message;
}

bool records_next_within(struct records *records, size_t shared, struct key *cursor,
                         struct bytes *value)
{
    struct pair found;

    assert(cursor->size < sizeof cursor->data);
    cursor->data[cursor->size] = '\0'; /* with it, the least key that is greater */
    if (!records->seek(records, (struct bytes){cursor->data, cursor->size + 1}, shared, &found))
        return false;
    cursor->size = 0;
    key_add(cursor, found.key.data, found.key.size);
    if (value)
        *value = found.value;
    return true;
}

bool records_next(struct records *records, struct key *cursor, struct bytes *value)
{
    return records_next_within(records, 1, cursor, value);
}

static bool get_nothing(struct records *records, struct bytes key, struct bytes *value)
{
    (void)records, (void)key, (void)value;
    return false;
}

static bool seek_nothing(struct records *records, struct bytes at_least, size_t shared,
                         struct pair *found)
{
    (void)records, (void)at_least, (void)shared, (void)found;
    return false;
}

static void put_nothing(struct records *records, struct bytes key, struct bytes value)
{
    (void)records, (void)key, (void)value;
}

static void erase_nothing(struct records *records, struct bytes key)
{
    (void)records, (void)key;
}

struct records *no_records(void)
{
    static struct records none = {get_nothing, seek_nothing, put_nothing, erase_nothing};

    return &none;
}
