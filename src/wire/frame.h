/* frame.h - how messages are delimited on a stream. Allocates nothing, so libmuster can use it.
 *
 * A frame is "mu", the sender's version in 2 bytes, the body's size in 4, and the body: one
 * Message. Numbers are big-endian. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "wire/messages.pb-c.h"

/* The newest frames, records and commands that this build understands. */
#define FORMAT_VERSION 2

enum {
    FRAME_HEADER_BYTES = 8,

    MAX_SCRIPT_BYTES = 8 << 20,
    MAX_ENVIRONMENT_BYTES = 2 << 20, /* and of a command's words */
    MAX_REQUEST_ID_LENGTH = 128,

    MAX_USER_REQUEST_BYTES = 11 << 20, /* a frame from a user */
    MAX_REQUEST_BYTES = 12 << 20,      /* the same once its relay has added the caller */
    MAX_FRAME_BYTES = 32 << 20,        /* a frame from a daemon */
};

/* An initializer for a Message that holds `body`: MESSAGE(PING, ping, &ping). */
#define MESSAGE(KIND, field, body)                                                                 \
    ((Message){                                                                                    \
        PROTOBUF_C_MESSAGE_INIT(&message__descriptor), MESSAGE__KIND_##KIND, {.field = body}})

/* The same for a Change. */
#define CHANGE(VERB, field, body)                                                                  \
    ((Change){PROTOBUF_C_MESSAGE_INIT(&change__descriptor), CHANGE__VERB_##VERB, {.field = body}})

/* How many bytes frame_write() will write. */
size_t frame_size(const Message *message);
void frame_write(const Message *message, uint8_t *frame);

/* Fails if the header is not one of ours, or announces more than `max_bytes`. */
bool frame_read_header(const uint8_t *header, size_t max_bytes, size_t *body_bytes);
