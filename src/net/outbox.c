#include "net/outbox.h"

#include <utlist.h>

#include "base/alloc.h"

enum {
    PARCEL_BYTES = 256 << 10 /* small frames share a parcel, and so a write, up to this */
};

struct parcel {
    struct text frames;
    struct parcel *prev, *next;
};

void *outbox_extend(struct outbox *outbox, size_t size)
{
    if (!outbox->parcels || outbox->parcels->prev->frames.size + size > PARCEL_BYTES) {
        struct parcel *parcel = NEW(struct parcel);

        DL_APPEND(outbox->parcels, parcel);
    }

    struct parcel *last = outbox->parcels->prev;
    void *room = text_reserve(&last->frames, size);

    text_grow(&last->frames, size);
    outbox->size += size;
    return room;
}

struct bytes outbox_front(const struct outbox *outbox)
{
    struct bytes all = text_bytes(&outbox->parcels->frames);

    return (struct bytes){all.data + outbox->taken, all.size - outbox->taken};
}

void outbox_take(struct outbox *outbox, size_t size)
{
    struct parcel *first = outbox->parcels;

    outbox->size -= size;
    outbox->taken += size;
    if (outbox->taken < first->frames.size)
        return;
    DL_DELETE(outbox->parcels, first);
    text_free(&first->frames);
    free(first);
    outbox->taken = 0;
}

void outbox_free(struct outbox *outbox)
{
    while (outbox->parcels)
        outbox_take(outbox, outbox_front(outbox).size);
}
