#include "model/records.h"

#include <assert.h>
#include <string.h>

struct key key_on(enum shelf shelf)
{
    return (struct key){.size = 1, .data = {(uint8_t)shelf}};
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

bool records_next(struct records *records, struct key *cursor, struct bytes *value)
{
    struct key successor = *cursor;
    struct pair found;

    key_add(&successor, "", 1);
    if (!records->seek(records, key_bytes(&successor), &found) ||
        found.key.data[0] != cursor->data[0])
        return false;
    cursor->size = 0;
    key_add(cursor, found.key.data, found.key.size);
    if (value)
        *value = found.value;
    return true;
}
