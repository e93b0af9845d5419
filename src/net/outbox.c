#include "net/outbox.h"

#include <utlist.h>

#include "base/alloc.h"

enum {
    BLOCK_BYTES = 256 << 10 /* small frames share a block, and so a write, up to this */
};

struct outbox_block {
    struct text frames;
    struct outbox_block *prev, *next;
};

void *outbox_extend(struct outbox *outbox, size_t size)
{
    if (!outbox->blocks || outbox->blocks->prev->frames.size + size > BLOCK_BYTES) {
        struct outbox_block *block = NEW(struct outbox_block);

        DL_APPEND(outbox->blocks, block);
    }

    struct outbox_block *last = outbox->blocks->prev;
    void *room = text_reserve(&last->frames, size);

    text_grow(&last->frames, size);
    outbox->size += size;
    return room;
}

struct bytes outbox_front(const struct outbox *outbox)
{
    struct bytes all = text_bytes(&outbox->blocks->frames);

    return (struct bytes){all.data + outbox->taken, all.size - outbox->taken};
}

void outbox_take(struct outbox *outbox, size_t size)
{
    struct outbox_block *first = outbox->blocks;

    outbox->size -= size;
    outbox->taken += size;
    if (outbox->taken < first->frames.size)
        return;
    DL_DELETE(outbox->blocks, first);
    text_free(&first->frames);
    free(first);
    outbox->taken = 0;
}

void outbox_free(struct outbox *outbox)
{
    while (outbox->blocks)
        outbox_take(outbox, outbox_front(outbox).size);
}
