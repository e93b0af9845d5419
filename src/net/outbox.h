/* outbox.h - the bytes that a link has yet to write. Adding to them never moves a large frame. */
#pragma once

#include "base/text.h"

struct outbox {
    struct outbox_block *blocks;
    size_t taken; /* of the first block */
    size_t size;
};

void *outbox_extend(struct outbox *outbox, size_t size); /* returns the room to fill */
struct bytes outbox_front(const struct outbox *outbox);  /* some of it; it must not be empty */
void outbox_take(struct outbox *outbox, size_t size);    /* at most the front */
void outbox_free(struct outbox *outbox);
