#include "node/task_call.h"

#include <sys/socket.h>

#include "base/alloc.h"
#include "wire/frame.h"

enum {
    CALL_TIMEOUT_S = 3
};

TaskCall *receive_call(int fd)
{
    struct timeval timeout = {CALL_TIMEOUT_S};
    uint8_t header[FRAME_HEADER_BYTES];
    size_t size;

    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    if (recv(fd, header, sizeof header, MSG_WAITALL) != sizeof header ||
        !frame_read_header(header, MAX_FRAME_BYTES, &size))
        return NULL;

    uint8_t *body = NEW_ARRAY(uint8_t, size);
    Message *message = recv(fd, body, size, MSG_WAITALL) == (ssize_t)size
                           ? WIRE_UNPACK(message, ((struct bytes){body, size}))
                           : NULL;
    TaskCall *call = message && message->kind_case == MESSAGE__KIND_TASK_CALL
                         ? wire_copy(message->task_call)
                         : NULL;

    wire_free(message);
    free(body);
    return call;
}

void send_answer(int fd, TaskAnswer *answer)
{
    Message message = MESSAGE(TASK_ANSWER, task_answer, answer);
    size_t size = frame_size(&message);
    uint8_t *frame = NEW_ARRAY(uint8_t, size);

    frame_write(&message, frame);
    send(fd, frame, size, MSG_NOSIGNAL); /* if it fails, the call is made again */
    free(frame);
}
