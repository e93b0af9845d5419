#include "store/backup.h"

#include <stdio.h>
#include <unistd.h>
#include <xxhash.h>

#define FIRST_LINE "muster backup 1\n"
#define RECORDS_MISSING "the backup is damaged: records are missing"

enum {
    PREFIX_BYTES = 2 * sizeof(uint64_t),
    FLUSH_BYTES = 64 << 20,
};

bool backup_write_next(struct snapshot *snapshot, struct text *out)
{
    SnapshotPart *part = snapshot_next_part(snapshot);
    bool more = !part->checkpoint;
    struct text body = {0};
    uint8_t prefix[PREFIX_BYTES];

    if (part->number == 0)
        text_printf(out, FIRST_LINE);
    wire_pack(part, &body);
    put_u64(prefix, body.size);
    put_u64(prefix + sizeof(uint64_t), XXH3_64bits(body.data, body.size));
    text_add(out, prefix, sizeof prefix);
    text_add(out, body.data, body.size);
    text_free(&body);
    wire_free(part);
    return more;
}

static SnapshotPart *read_part(FILE *file, struct error *error)
{
    uint8_t prefix[PREFIX_BYTES];
    struct text body = {0};
    SnapshotPart *part = NULL;
    bool has_prefix = fread(prefix, sizeof prefix, 1, file) == 1;
    size_t size = has_prefix ? get_u64(prefix) : 0;

    if (!has_prefix ||
        (size <= MAX_FRAME_BYTES && fread(text_reserve(&body, size), 1, size, file) < size))
        error_set(error, "the backup is cut short");
    else if (size > MAX_FRAME_BYTES ||
             XXH3_64bits(body.data, size) != get_u64(prefix + sizeof(uint64_t)) ||
             !(part = WIRE_UNPACK(snapshot_part, ((struct bytes){(uint8_t *)body.data, size}))))
        error_set(error, "the backup is damaged: a part fails its checksum");
    text_free(&body);
    return part;
}

typedef bool take_fn(void *context, const SnapshotPart *part, struct error *error);

static bool read_parts(FILE *file, take_fn *take, void *context, struct error *error)
{
    char line[sizeof FIRST_LINE] = "";
    bool ok = (fread(line, sizeof line - 1, 1, file) == 1 && same(line, FIRST_LINE)) ||
              fail(error, "that is no backup which this version of muster can read");

    for (bool last = false; ok && !last;) {
        SnapshotPart *part = read_part(file, error);

        ok = part && take(context, part, error);
        last = ok && part->checkpoint;
        wire_free(part);
    }
    return ok &&
           (fgetc(file) == EOF || fail(error, "the backup is damaged: it goes on after its end"));
}

static bool read_backup(int fd, take_fn *take, void *context, struct error *error)
{
    FILE *file = fdopen(dup(fd), "r");

    if (!file)
        return fail(error, "cannot read the backup: %m");

    bool ok = read_parts(file, take, context, error);

    fclose(file);
    return ok;
}

static bool store_part(void *store, const SnapshotPart *part, struct error *error)
{
    return (store_take_part(store, part) || fail(error, RECORDS_MISSING)) &&
           (store_unflushed_bytes(store) < FLUSH_BYTES ||
            store_flush(store, &(Checkpoint)CHECKPOINT__INIT, error));
}

bool backup_read(int fd, struct store *store, struct error *error)
{
    return read_backup(fd, store_part, store, error);
}

struct inspection {
    uint64_t digest;
    ServerRecord *server;
};

static bool inspect_part(void *context, const SnapshotPart *part, struct error *error)
{
    struct inspection *inspection = context;

    for (size_t i = 0; i < part->n_pairs; i++) {
        struct bytes key = bytes_of(part->pairs[i]->key);
        struct bytes value = bytes_of(part->pairs[i]->value);

        inspection->digest ^= store_checksum(key, value);
        if (key.size == 1 && *key.data == SHELF_SERVER && !inspection->server)
            inspection->server = WIRE_UNPACK(server_record, value);
    }
    return !part->checkpoint || (part->digest == inspection->digest && inspection->server) ||
           fail(error, RECORDS_MISSING);
}

ServerRecord *backup_inspect(int fd, struct error *error)
{
    struct inspection inspection = {0};

    if (read_backup(fd, inspect_part, &inspection, error))
        return inspection.server;
    wire_free(inspection.server);
    return NULL;
}
