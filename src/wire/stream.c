#include "wire/stream.h"

#include <stdlib.h>
#include <sys/socket.h>

#include "base/alloc.h"

bool send_message(int socket, const Message *message)
{
    size_t size = frame_size(message);
    uint8_t *frame = NEW_ARRAY(uint8_t, size);

    frame_write(message, frame);

    bool is_sent = send(socket, frame, size, MSG_NOSIGNAL) == (ssize_t)size;

    free(frame);
    return is_sent;
}

Message *receive_message(int socket)
{
    uint8_t header[FRAME_HEADER_BYTES];
    size_t size;

    if (recv(socket, header, sizeof header, MSG_WAITALL) != sizeof header ||
        !frame_read_header(header, MAX_FRAME_BYTES, &size))
        return NULL;

    uint8_t *body = NEW_ARRAY(uint8_t, size);
    Message *message = recv(socket, body, size, MSG_WAITALL) == (ssize_t)size
                           ? WIRE_UNPACK(message, ((struct bytes){body, size}))
                           : NULL;

    free(body);
    return message;
}
