#include "wire/wire.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"

void *wire_new(const ProtobufCMessageDescriptor *type)
{
    void *message = allocate(1, type->sizeof_message);

    protobuf_c_message_init(type, message);
    return message;
}

static void *allocate_or_abort(void *unused, size_t size)
{
    (void)unused;
    return must(malloc(size ? size : 1));
}

static void release(void *unused, void *pointer)
{
    (void)unused;
    free(pointer);
}

void *wire_unpack(const ProtobufCMessageDescriptor *type, struct bytes bytes)
{
    /* One head must never take for malformed what it merely lacked the memory to read. */
    ProtobufCAllocator allocator = {allocate_or_abort, release, NULL};

    return protobuf_c_message_unpack(type, &allocator, bytes.size, bytes.data);
}

void wire_pack(const void *message, struct text *to)
{
    uint8_t *room = text_reserve(to, protobuf_c_message_get_packed_size(message));

    text_grow(to, protobuf_c_message_pack(message, room));
}

void *wire_copy(const void *message)
{
    struct text packed = {0};

    wire_pack(message, &packed);

    void *copy = wire_unpack(((const ProtobufCMessage *)message)->descriptor, text_bytes(&packed));

    text_free(&packed);
    return must(copy);
}

void wire_free(void *message)
{
    protobuf_c_message_free_unpacked(message, NULL);
}

bool wire_equal(const void *a, const void *b)
{
    struct text packed_a = {0};
    struct text packed_b = {0};

    wire_pack(a, &packed_a);
    wire_pack(b, &packed_b);

    bool equal = bytes_compare(text_bytes(&packed_a), text_bytes(&packed_b)) == 0;

    text_free(&packed_a);
    text_free(&packed_b);
    return equal;
}

void wire_adopt(char **field, char *string)
{
    if (*field != protobuf_c_empty_string)
        free(*field);
    *field = string;
}

void wire_set(char **field, const char *string)
{
    wire_adopt(field, copy_string(string));
}

void wire_printf(char **field, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    wire_adopt(field, format_string_v(format, arguments));
    va_end(arguments);
}

ProtobufCBinaryData wire_copy_bytes(struct bytes bytes)
{
    struct text copy = {0};

    text_add(&copy, bytes.data, bytes.size);
    return (ProtobufCBinaryData){copy.size, (uint8_t *)copy.data};
}

char *lend(const char *string)
{
    return (char *)string;
}

ProtobufCBinaryData lend_bytes(struct bytes bytes)
{
    return (ProtobufCBinaryData){bytes.size, (uint8_t *)bytes.data};
}

struct bytes bytes_of(ProtobufCBinaryData field)
{
    return (struct bytes){field.data, field.len};
}

HeadRecord *new_head(const char *name, const char *address, bool witness)
{
    HeadRecord *head = WIRE_NEW(head_record);

    wire_set(&head->name, name);
    wire_set(&head->address, address);
    head->witness = witness;
    return head;
}

const HeadRecord *find_head(HeadRecord *const *heads, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (same(heads[i]->name, name))
            return heads[i];
    return NULL;
}

bool entry_has(const Entry *entry, bool (*matches)(const void *context, const Command *command),
               const void *context)
{
    bool found = false;

    for (size_t i = 0; i < entry->n_commands && !found; i++) {
        Command *command = must(WIRE_UNPACK(command, bytes_of(entry->commands[i])));

        found = matches(context, command);
        wire_free(command);
    }
    return found;
}

Ending *lost_ending(const char *reason)
{
    Ending *ending = WIRE_NEW(ending);

    ending->cause = ENDING__CAUSE__LOST;
    wire_set(&ending->reason, reason);
    return ending;
}

JobRecord *new_job_record(void)
{
    JobRecord *job = WIRE_NEW(job_record);

    job->spec = WIRE_NEW(job_spec);
    job->needs = WIRE_NEW(needs);
    job->attempt = WIRE_NEW(attempt);
    return job;
}
