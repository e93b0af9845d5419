#include "store/store.h"

#include <assert.h>
#include <utlist.h>
#include <xxhash.h>

#include "base/alloc.h"
#include "base/log.h"

/* A stored value is a checksum of the key and the payload, a version, and the payload. */
enum {
    CHECKSUM_BYTES = 8,
    ENVELOPE_BYTES = CHECKSUM_BYTES + 1,
    ENVELOPE_VERSION = 1,
};

/* The note's payload is the digest of all other records, then the caller's message. */
static const struct bytes note_key = {(const uint8_t *)"", 1};

enum {
    BUCKETS = 1 << 15
};

struct store {
    struct records records; /* first, so that the callbacks can find the rest */
    char *path;
    struct disk *disk;
    uint64_t digest;
    uint64_t wording_digest; /* of SHELF_WORDING alone */
    size_t fresh_bytes;

    /* The layers that a read looks through, newest first. */
    struct tree fresh;
    struct tree flushing;
    struct view *view;

    /* The writes of both trees again, since most reads are of one key. */
    struct write **buckets;
    uint64_t flushes; /* that have begun */
};

struct snapshot {
    const struct store *store;
    struct view *view;
    struct tree unflushed;  /* copies of the writes that the view lacks, if it is of the present */
    Checkpoint *checkpoint; /* likewise, with the digest; else both are in the view */
    uint64_t digest;
    struct key next;
    uint64_t parts;
};

enum {
    PART_BYTES = 1 << 20
};

uint64_t store_checksum(struct bytes key, struct bytes value)
{
    return XXH3_64bits_withSeed(value.data, value.size, XXH3_64bits(key.data, key.size));
}

static struct bytes payload_of(struct bytes value)
{
    return (struct bytes){value.data + ENVELOPE_BYTES, value.size - ENVELOPE_BYTES};
}

static void check_pair(const struct store *store, const struct pair *pair)
{
    if (pair->key.size >= MAX_KEY_BYTES || pair->value.size < ENVELOPE_BYTES ||
        get_u64(pair->value.data) != store_checksum(pair->key, payload_of(pair->value)))
        disk_damaged(store->path, "a record fails its checksum");
    if (pair->value.data[CHECKSUM_BYTES] != ENVELOPE_VERSION)
        die(EXIT_NEEDS_ADMIN, "%s was written by a later version of muster; run that", store->path);
}

static bool seek_checked(const struct store *store, struct view *view, struct bytes key,
                         struct pair *found)
{
    if (!view_seek(view, key, found))
        return false;
    check_pair(store, found);
    if (bytes_compare(found->key, key) < 0)
        disk_damaged(store->path, "its records are out of order");
    return true;
}

/* These two return values in their envelopes. */
static bool view_get(const struct store *store, struct view *view, struct bytes key,
                     struct bytes *value)
{
    struct pair found;

    if (!view_seek(view, key, &found) || bytes_compare(found.key, key) != 0)
        return false;
    check_pair(store, &found);
    *value = found.value;
    return true;
}

/* The seed keeps users from choosing keys that collide. */
static uint64_t hash_of(const struct store *store, struct bytes key)
{
    return XXH3_64bits_withSeed(key.data, key.size, (uintptr_t)store);
}

static struct write *newest_write(const struct store *store, struct bytes key, uint64_t hash)
{
    struct write *write = store->buckets[hash % BUCKETS];

    while (write && (write->hash != hash || bytes_compare(write->key, key) != 0))
        write = write->next;
    return write;
}

static bool lookup(const struct store *store, const struct write *newest, struct bytes key,
                   struct bytes *value)
{
    if (!newest)
        return view_get(store, store->view, key, value);
    *value = newest->value;
    return value->data;
}

static bool get(struct records *records, struct bytes key, struct bytes *value)
{
    const struct store *store = (struct store *)records;

    if (!lookup(store, newest_write(store, key, hash_of(store, key)), key, value))
        return false;
    *value = payload_of(*value);
    return true;
}

static void set_to_successor(struct key *next, struct bytes key)
{
    next->size = 0;
    key_add(next, key.data, key.size);
    key_add(next, "", 1);
}

/* Each of the `layers` is newer than the view, and than the one before it. */
static bool seek_through(const struct store *store, struct view *view,
                         const struct tree *const layers[2], struct bytes at_least, size_t shared,
                         struct pair *found)
{
    struct key next;

    for (;;) {
        bool any = seek_checked(store, view, at_least, found);

        for (int i = 0; i < 2 && layers[i]; i++) {
            const struct write *write = tree_at_least(layers[i], &at_least);

            if (write && (!any || bytes_compare(write->key, found->key) <= 0)) {
                *found = (struct pair){write->key, write->value};
                any = true;
            }
        }
        if (!any || found->key.size < shared ||
            (shared && memcmp(found->key.data, at_least.data, shared) != 0))
            return false;
        if (found->value.data) {
            found->value = payload_of(found->value);
            return true;
        }
        set_to_successor(&next, found->key);
        at_least = key_bytes(&next);
    }
}

static bool seek(struct records *records, struct bytes at_least, size_t shared, struct pair *found)
{
    const struct store *store = (struct store *)records;

    return seek_through(store, store->view,
                        (const struct tree *[]){&store->flushing, &store->fresh}, at_least, shared,
                        found);
}

/* With no payload, the write erases the key. */
static struct write *new_write(struct bytes key, const struct bytes *payload)
{
    size_t value_size = payload ? ENVELOPE_BYTES + payload->size : 0;
    struct write *write = must(malloc(sizeof *write + key.size + value_size));
    uint8_t *value = mempcpy(write + 1, key.data, key.size);

    *write = (struct write){{(const uint8_t *)(write + 1), key.size}};
    if (payload) {
        put_u64(value, store_checksum(key, *payload));
        value[CHECKSUM_BYTES] = ENVELOPE_VERSION;
        if (payload->size)
            memcpy(value + ENVELOPE_BYTES, payload->data, payload->size);
        write->value = (struct bytes){value, value_size};
    }
    return write;
}

static void add_write(struct store *store, struct write *write)
{
    write->flush = store->flushes;
    store->fresh_bytes += write->key.size + write->value.size;
    tree_insert(&store->fresh, write);
    LL_PREPEND(store->buckets[write->hash % BUCKETS], write);
}

static void free_write(struct store *store, struct write *write)
{
    LL_DELETE(store->buckets[write->hash % BUCKETS], write);
    free(write);
}

/* Counts a value into the digests, or out of them again. */
static void toggle(struct store *store, struct bytes key, const uint8_t *envelope)
{
    store->digest ^= get_u64(envelope);
    if (*key.data == SHELF_WORDING)
        store->wording_digest ^= get_u64(envelope);
}

static void change(struct store *store, struct write *write)
{
    write->hash = hash_of(store, write->key);

    struct write *newest = newest_write(store, write->key, write->hash);
    struct bytes old;

    if (lookup(store, newest, write->key, &old))
        toggle(store, write->key, old.data);
    if (write->value.data)
        toggle(store, write->key, write->value.data);
    if (newest && newest->flush == store->flushes) {
        if (newest->value.data && write->value.data &&
            newest->value.size == write->value.size) { /* a counter */
            memcpy((uint8_t *)newest->value.data, write->value.data, write->value.size);
            free(write);
            return;
        }
        store->fresh_bytes -= newest->key.size + newest->value.size;
        tree_remove(&store->fresh, newest);
        free_write(store, newest);
    }
    add_write(store, write);
}

static void put(struct records *records, struct bytes key, struct bytes value)
{
    change((struct store *)records, new_write(key, &value));
}

static void erase(struct records *records, struct bytes key)
{
    change((struct store *)records, new_write(key, NULL));
}

static bool snapshot_next(struct snapshot *snapshot, struct pair *pair);
static uint64_t snapshot_digest(struct snapshot *snapshot);

static void verify(struct store *store)
{
    struct snapshot *snapshot = snapshot_open(store);

    for (struct pair pair; snapshot_next(snapshot, &pair);)
        toggle(store, pair.key, pair.value.data - ENVELOPE_BYTES);
    if (store->digest != snapshot_digest(snapshot))
        disk_damaged(store->path, "records are missing");
    snapshot_close(snapshot);
}

static struct store *open_and_verify(const char *path, struct error *error)
{
    struct disk *disk = disk_open(path, error);

    if (!disk)
        return NULL;

    struct store *store = NEW(struct store);

    *store = (struct store){
        .records = {get, seek, put, erase},
        .path = copy_string(path),
        .disk = disk,
        .fresh = TREE(struct write, link, by_bytes),
        .flushing = TREE(struct write, link, by_bytes),
        .view = view_open(disk),
        .buckets = NEW_ARRAY(struct write *, BUCKETS),
    };
    verify(store);
    return store;
}

struct store *store_open(const char *path, struct error *error)
{
    disk_suspect(path);

    struct store *store = open_and_verify(path, error);

    disk_suspect(NULL);
    return store;
}

static void free_writes(struct store *store, struct tree *writes)
{
    for (struct write *write; (write = tree_unravel(writes));)
        free_write(store, write);
}

void store_close(struct store *store)
{
    free_writes(store, &store->fresh);
    free_writes(store, &store->flushing);
    view_close(store->view);
    disk_close(store->disk);
    free(store->buckets);
    free(store->path);
    free(store);
}

struct records *store_records(struct store *store)
{
    return &store->records;
}

uint64_t store_digest(const struct store *store)
{
    return store->digest ^ store->wording_digest;
}

size_t store_unflushed_bytes(const struct store *store)
{
    return store->fresh_bytes;
}

static void *read_note(const struct store *store, struct view *view,
                       const ProtobufCMessageDescriptor *type)
{
    enum {
        SKIP = ENVELOPE_BYTES + sizeof store->digest
    };
    struct bytes value;

    if (!view_get(store, view, note_key, &value))
        return NULL;
    return must(wire_unpack(type, (struct bytes){value.data + SKIP, value.size - SKIP}));
}

void *store_note(struct store *store, const ProtobufCMessageDescriptor *type)
{
    return read_note(store, store->view, type);
}

void store_begin_flush(struct store *store, const void *note)
{
    struct text text = {0};

    put_u64(text_reserve(&text, sizeof store->digest), store->digest);
    text_grow(&text, sizeof store->digest);
    wire_pack(note, &text);

    struct bytes payload = text_bytes(&text);

    assert(tree_count(&store->flushing) == 0);
    add_write(store, new_write(note_key, &payload));
    store->flushes++;
    store->flushing = store->fresh;
    store->fresh.root = NULL;
    store->fresh_bytes = 0;
    text_free(&text);
}

bool store_write(struct store *store, struct error *error)
{
    return disk_write(store->disk, &store->flushing, error);
}

void store_end_flush(struct store *store)
{
    view_close(store->view);
    store->view = view_open(store->disk);
    free_writes(store, &store->flushing);
}

bool store_flush(struct store *store, const void *note, struct error *error)
{
    store_begin_flush(store, note);
    if (!store_write(store, error))
        return false;
    store_end_flush(store);
    return true;
}

struct snapshot *snapshot_open(struct store *store)
{
    struct snapshot *snapshot = NEW(struct snapshot);

    *snapshot =
        (struct snapshot){store, view_open(store->disk), TREE(struct write, link, by_bytes)};
    set_to_successor(&snapshot->next, note_key);
    return snapshot;
}

static void copy_write(void *unflushed, void *item)
{
    const struct write *write = item;

    if (tree_find(unflushed, write))
        return;

    struct bytes payload = write->value.data ? payload_of(write->value) : write->value;

    tree_insert(unflushed, new_write(write->key, write->value.data ? &payload : NULL));
}

struct snapshot *snapshot_open_present(struct store *store, const Checkpoint *checkpoint)
{
    struct snapshot *snapshot = snapshot_open(store);

    tree_visit(&store->fresh, copy_write, &snapshot->unflushed);
    tree_visit(&store->flushing, copy_write, &snapshot->unflushed);
    snapshot->checkpoint = wire_copy(checkpoint);
    snapshot->digest = store->digest;
    return snapshot;
}

void snapshot_close(struct snapshot *snapshot)
{
    for (struct write *write; (write = tree_unravel(&snapshot->unflushed));)
        free(write);
    wire_free(snapshot->checkpoint);
    view_close(snapshot->view);
    free(snapshot);
}

void *snapshot_note(struct snapshot *snapshot, const ProtobufCMessageDescriptor *type)
{
    return read_note(snapshot->store, snapshot->view, type);
}

static uint64_t snapshot_digest(struct snapshot *snapshot)
{
    struct bytes value;

    return view_get(snapshot->store, snapshot->view, note_key, &value)
               ? get_u64(payload_of(value).data)
               : 0;
}

static bool snapshot_next(struct snapshot *snapshot, struct pair *pair)
{
    if (!seek_through(snapshot->store, snapshot->view,
                      (const struct tree *[]){&snapshot->unflushed, NULL},
                      key_bytes(&snapshot->next), 0, pair))
        return false;
    set_to_successor(&snapshot->next, pair->key);
    return true;
}

SnapshotPart *snapshot_next_part(struct snapshot *snapshot)
{
    SnapshotPart *part = WIRE_NEW(snapshot_part);
    struct pair pair;
    size_t bytes = 0;

    part->number = snapshot->parts++;
    while (bytes < PART_BYTES && snapshot_next(snapshot, &pair)) {
        Pair *copy = WIRE_NEW(pair);

        copy->key = wire_copy_bytes(pair.key);
        copy->value = wire_copy_bytes(pair.value);
        APPEND(part->pairs, part->n_pairs, copy);
        bytes += pair.key.size + pair.value.size;
    }
    if (bytes < PART_BYTES && snapshot->checkpoint) {
        part->checkpoint = wire_copy(snapshot->checkpoint);
        part->digest = snapshot->digest;
    } else if (bytes < PART_BYTES) {
        part->checkpoint = snapshot_note(snapshot, &checkpoint__descriptor);
        part->digest = snapshot_digest(snapshot);
    }
    return part;
}

bool store_take_part(struct store *store, const SnapshotPart *part)
{
    for (size_t i = 0; i < part->n_pairs; i++) {
        struct bytes key = bytes_of(part->pairs[i]->key);

        if (key.size == 0 || key.size >= MAX_KEY_BYTES || key.data[0] == '\0')
            return false;
        put(&store->records, key, bytes_of(part->pairs[i]->value));
    }
    return !part->checkpoint || part->digest == store->digest;
}
