/* messages.h - a step's messages on a stream of bytes. Each follows its size. */
#pragma once

#include <sys/types.h>

#include "wire/wire.h"

enum {
    INPUT_WINDOW_BYTES = 1 << 20 /* that srun may send, beyond what all tasks have taken */
};

/* An initializer, like MESSAGE(). */
#define STEP_MESSAGE(KIND, field, body)                                                            \
    ((StepMessage){PROTOBUF_C_MESSAGE_INIT(&step_message__descriptor),                             \
                   STEP_MESSAGE__KIND_##KIND,                                                      \
                   {.field = body}})

void step_message_add(struct text *to, const StepMessage *message);

/* Takes the whole ones off the front, and leaves out any that is malformed. */
typedef void step_message_fn(void *context, const StepMessage *message);
void step_messages_take(struct text *from, step_message_fn *take, void *context);

/* For a descriptor that does not block. Each does as much as it can at once, and returns false when
 * the other end has gone. */
bool read_some(int fd, struct text *to);
bool write_some(int fd, struct text *from);

/* Copies from `input` to the socket, and from that to `output`, until either has ended. */
void join_streams(int input, int output, int socket);
