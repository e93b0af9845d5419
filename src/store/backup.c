#include "store/backup.h"

#include <stdio.h>
#include <unistd.h>
#include <xxhash.h>

#define FIRST_LINE "muster backup 1\n"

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

static bool read_parts(FILE *file, struct store *store, struct error *error)
{
    char line[sizeof FIRST_LINE] = "";
    bool ok = (fread(line, sizeof line - 1, 1, file) == 1 && same(line, FIRST_LINE)) ||
              fail(error, "that is no backup which this version of muster can read");

    for (bool last = false; ok && !last;) {
        SnapshotPart *part = read_part(file, error);

        ok = part &&
             (store_take_part(store, part) ||
              fail(error, "the backup is damaged: records are missing")) &&
             (store_unflushed_bytes(store) < FLUSH_BYTES ||
              store_flush(store, &(Checkpoint)CHECKPOINT__INIT, error));
        last = ok && part->checkpoint;
        wire_free(part);
    }
    return ok &&
           (fgetc(file) == EOF || fail(error, "the backup is damaged: it goes on after its end"));
}

bool backup_read(int fd, struct store *store, struct error *error)
{
    FILE *file = fdopen(dup(fd), "r");

    if (!file)
        return fail(error, "cannot read the backup: %m");

    bool ok = read_parts(file, store, error);

    fclose(file);
    return ok;
}
