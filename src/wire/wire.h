/* wire.h - making, copying and freeing the generated types, which are the CamelCase ones.
 *
 * A message is either borrowed or owned. A borrowed one stands on the stack and points at other
 * people's data. An owned one comes from WIRE_NEW, WIRE_UNPACK or wire_copy(); everything that it
 * points at is on the heap, and wire_free() releases it all. */
#pragma once

#include "base/text.h"
#include "wire/frame.h"

#define WIRE_NEW(type) wire_new(&type##__descriptor)
#define WIRE_UNPACK(type, bytes) wire_unpack(&type##__descriptor, bytes)

/* An initializer for a Command that holds `body`, like MESSAGE(). */
#define COMMAND(KIND, field, body)                                                                 \
    ((Command){                                                                                    \
        PROTOBUF_C_MESSAGE_INIT(&command__descriptor), COMMAND__KIND_##KIND, {.field = body}})

void *wire_new(const ProtobufCMessageDescriptor *type);
void *wire_unpack(const ProtobufCMessageDescriptor *type, struct bytes bytes); /* NULL if bad */
void *wire_copy(const void *message);
void wire_free(void *message); /* NULL is fine */

/* Adds the message's encoding to `to`. */
void wire_pack(const void *message, struct text *to);
bool wire_equal(const void *a, const void *b);

/* Give a field of an owned message a copy of `string` or `bytes`. */
void wire_set(char **field, const char *string);
void wire_adopt(char **field, char *string); /* takes it over */
__attribute__((format(printf, 2, 3))) void wire_printf(char **field, const char *format, ...);
ProtobufCBinaryData wire_copy_bytes(struct bytes bytes);

/* For the fields of a borrowed message, which the generated code does not declare const. */
char *lend(const char *string);
ProtobufCBinaryData lend_bytes(struct bytes bytes);

struct bytes bytes_of(ProtobufCBinaryData field);

enum {
    MAX_HEADS = 7
}; /* five, and room to add their successors first */

HeadRecord *new_head(const char *name, const char *address, bool witness);

/* NULL if there is none of that name. */
const HeadRecord *find_head(HeadRecord *const *heads, size_t count, const char *name);

/* An owned record with an empty spec, needs and attempt. Every record has those three. */
JobRecord *new_job_record(void);

/* A job's attempts, but for those that a faulty node could not launch. */
static inline int64_t run_count(const JobRecord *job)
{
    return job->attempt->number - job->failed_launches;
}

static inline int64_t launched_run_count(const LaunchedJob *job)
{
    return job->attempt - job->failed_launches;
}

/* Whether any of the entry's commands matches. */
bool entry_has(const Entry *entry, bool (*matches)(const void *context, const Command *command),
               const void *context);

/* An owned ending, for an attempt that was cut short. */
Ending *lost_ending(const char *reason);
