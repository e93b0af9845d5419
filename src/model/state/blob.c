#include "model/state/blob.h"

#include <xxhash.h>

static struct bytes get(struct records *records, enum shelf shelf, uint64_t id)
{
    struct key key = key_by_number(shelf, id);
    struct bytes value;

    return records->get(records, key_bytes(&key), &value) ? value : (struct bytes){0};
}

static uint64_t count_uses(struct records *records, uint64_t id, int change)
{
    struct key key = key_by_number(SHELF_BLOB_USES, id);
    struct bytes stored = get(records, SHELF_BLOB_USES, id);
    uint64_t uses = (stored.size ? get_u64(stored.data) : 0) + (uint64_t)change;
    uint8_t digits[sizeof uses];

    put_u64(digits, uses);
    if (uses)
        records->put(records, key_bytes(&key), (struct bytes){digits, sizeof digits});
    else
        records_erase(records, key);
    return uses;
}

struct bytes blob_get(struct records *records, uint64_t id)
{
    return get(records, SHELF_BLOBS, id);
}

uint64_t blob_acquire(struct records *records, struct bytes content)
{
    if (content.size == 0)
        return 0;

    /* A user can forge a hash, so only equal content counts as a match. */
    for (uint64_t id = XXH3_64bits(content.data, content.size) | 1;; id += 2) {
        struct bytes stored = blob_get(records, id);
        struct key key = key_by_number(SHELF_BLOBS, id);

        if (stored.size == 0)
            records->put(records, key_bytes(&key), content);
        else if (bytes_compare(stored, content) != 0)
            continue;
        count_uses(records, id, +1);
        return id;
    }
}

void blob_share(struct records *records, uint64_t id)
{
    if (id)
        count_uses(records, id, +1);
}

void blob_release(struct records *records, uint64_t *id)
{
    if (*id && count_uses(records, *id, -1) == 0)
        records_erase(records, key_by_number(SHELF_BLOBS, *id));
    *id = 0;
}
