#include "wire/frame.h"

#include "base/text.h"

#define MAGIC ((uint64_t)'m' << 8 | 'u')

size_t frame_size(const Message *message)
{
    return FRAME_HEADER_BYTES + message__get_packed_size(message);
}

void frame_write(const Message *message, uint8_t *frame)
{
    size_t body_bytes = message__pack(message, frame + FRAME_HEADER_BYTES);

    put_u64(frame, MAGIC << 48 | (uint64_t)FORMAT_VERSION << 32 | body_bytes);
}

bool frame_read_header(const uint8_t *header, size_t max_bytes, size_t *body_bytes)
{
    uint64_t word = get_u64(header);

    /* Any version will do: later ones add fields, and use them only once all heads know them. */
    *body_bytes = word & UINT32_MAX;
    return word >> 48 == MAGIC && (word >> 32 & UINT16_MAX) > 0 && *body_bytes <= max_bytes;
}
