#include "step/messages.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/alloc.h"

enum {
    SIZE_BYTES = sizeof(uint64_t),
    READ_BYTES = 256 << 10,
};

void step_message_add(struct text *to, const StepMessage *message)
{
    size_t size = step_message__get_packed_size(message);
    uint8_t *room = text_reserve(to, SIZE_BYTES + size);

    put_u64(room, size);
    step_message__pack(message, room + SIZE_BYTES);
    text_grow(to, SIZE_BYTES + size);
}

void step_messages_take(struct text *from, step_message_fn *take, void *context)
{
    size_t used = 0;

    while (from->size - used >= SIZE_BYTES) {
        const uint8_t *start = (const uint8_t *)from->data + used;
        struct bytes body = {start + SIZE_BYTES, get_u64(start)};

        if (body.size > from->size - used - SIZE_BYTES)
            break;

        StepMessage *message = WIRE_UNPACK(step_message, body);

        used += SIZE_BYTES + body.size;
        if (message)
            take(context, message);
        wire_free(message);
    }
    if (used > 0)
        text_drop_front(from, used);
}

/* Most of a step's streams carry little, so the room for much is not theirs. */
bool read_some(int fd, struct text *to)
{
    char buffer[READ_BYTES];
    ssize_t count = read(fd, buffer, sizeof buffer);

    if (count > 0)
        text_add(to, buffer, (size_t)count);
    return count > 0 || (count < 0 && errno == EAGAIN);
}

bool write_some(int fd, struct text *from)
{
    ssize_t count = from->size ? write(fd, from->data, from->size) : 0;

    if (count > 0)
        text_drop_front(from, (size_t)count);
    return count >= 0 || errno == EAGAIN;
}

void join_streams(int input, int output, int socket)
{
    struct text there = {0}, back = {0};

    for (bool is_open = true; is_open || there.size || back.size;) {
        struct pollfd ends[] = {{there.size || !is_open ? -1 : input, POLLIN},
                                {back.size || !is_open ? -1 : socket, POLLIN},
                                {there.size ? socket : -1, POLLOUT},
                                {back.size ? output : -1, POLLOUT}};

        poll(ends, COUNT(ends), -1);
        is_open &= (!ends[0].revents || read_some(input, &there)) &&
                   (!ends[1].revents || read_some(socket, &back));
        if (!write_some(socket, &there))
            text_free(&there);
        if (!write_some(output, &back))
            break;
    }
    text_free(&there);
    text_free(&back);
}
