/* replay.c - apply a recorded log, and print what each command and each entry came to.
 *
 *     replay DIRECTORY < LOG
 *
 * The log is a series of Entry messages, each after its size. The wording of answers is left out of
 * the lines and of the hash, since a later release may change it. Nothing else may change. */

#include <inttypes.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/log.h"
#include "model/apply.h"
#include "store/store.h"

enum {
    ENTRIES_PER_RESTART = 97
};

static void (*put_stored)(struct records *records, struct bytes key, struct bytes value);

static void put_without_wording(struct records *records, struct bytes key, struct bytes value)
{
    Receipt *receipt = *key.data == SHELF_RECEIPTS ? WIRE_UNPACK(receipt, value) : NULL;
    struct text packed = {0};

    if (receipt) {
        wire_set(&receipt->text, "");
        wire_pack(receipt, &packed);
    }
    put_stored(records, key, receipt ? text_bytes(&packed) : value);
    text_free(&packed);
    wire_free(receipt);
}

/* The name of the field that is set in the message's one `oneof`. */
static const char *name_of_case(const ProtobufCMessageDescriptor *type, unsigned number)
{
    const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field(type, number);

    return field ? field->name : "unknown";
}

static void print_outcome(void *context, const struct outcome *outcome)
{
    const ProtobufCBinaryData **next = context;
    Command *command = must(WIRE_UNPACK(command, bytes_of(*(*next)++)));
    const Change *change = command->kind_case == COMMAND__KIND_USER ? command->user->change : NULL;

    printf("%s %s %s job=%" PRIu64 " attribute=%s\n",
           change ? name_of_case(&change__descriptor, change->verb_case)
                  : name_of_case(&command__descriptor, command->kind_case),
           protobuf_c_enum_descriptor_get_value(&status__descriptor, (int)outcome->status)->name,
           *outcome->reason.text ? "explained" : "silent", outcome->job_id, outcome->attribute);
    wire_free(command);
}

static Entry *read_entry(struct bytes *log)
{
    size_t size = get_u64(log->data);
    struct bytes packed = {log->data + sizeof(uint64_t), size};

    *log = (struct bytes){packed.data + size, log->size - sizeof(uint64_t) - size};
    return must(WIRE_UNPACK(entry, packed));
}

int main(int argc, char **argv)
{
    struct error error = {"usage: replay DIRECTORY < LOG"};
    struct store *store = argc == 2 ? store_open(path_in(argv[1], "records").text, &error) : NULL;
    struct text input = {0};
    struct state *state = NULL;

    if (!store || !read_all(0, SIZE_MAX / 2, &input, &error))
        die(2, "%s", error.text);
    put_stored = store_records(store)->put;
    store_records(store)->put = put_without_wording;

    struct bytes log = text_bytes(&input);

    for (int count = 0; log.size > 0; count++) {
        Entry *entry = read_entry(&log);

        if (count % ENTRIES_PER_RESTART == 0) {
            state_free(state);
            state = state_load(store_records(store));
        }
        apply_entry(state, entry, print_outcome, &(const ProtobufCBinaryData *){entry->commands});
        printf("hash %016" PRIx64 "\n", store_digest(store));
        wire_free(entry);
    }
    state_free(state);
    store_close(store);
    text_free(&input);
    return 0;
}
