/* store.h - records on a disk, written behind.
 *
 * Changes gather in memory, where reads see them at once. A flush writes all that have gathered in
 * one transaction, together with a note from the caller that says what they amount to. Every value
 * carries a version and a checksum, and the checksums together make the store's digest. */
#pragma once

#include "store/disk.h"

/* Reads the whole file once, and ends the program if it is damaged. */
struct store *store_open(const char *path, struct error *error);
void store_close(struct store *store); /* not during a flush; drops what is not flushed */

/* Keys are not empty, and do not start with a NUL. */
struct records *store_records(struct store *store);

/* The state hash: equal for stores that hold equal records, however they came to, whatever they
 * have on SHELF_WORDING. Files and snapshots are checked against the checksums of all records. */
uint64_t store_digest(const struct store *store);
uint64_t store_checksum(struct bytes key, struct bytes value);
size_t store_unflushed_bytes(const struct store *store);

/* The last flush's note as an owned message, or NULL if there has been none. */
void *store_note(struct store *store, const ProtobufCMessageDescriptor *type);

/* A flush has three steps. Only the second blocks, and it may run on another thread while this one
 * goes on reading and changing the store. store_flush() is all three. */
void store_begin_flush(struct store *store, const void *note);
bool store_write(struct store *store, struct error *error);
void store_end_flush(struct store *store);
bool store_flush(struct store *store, const void *note, struct error *error);

/* The records as of the last flush, in order. It must be closed before its store. */
struct snapshot *snapshot_open(struct store *store);
/* The records as they are now, flushed or not. `checkpoint` says what they amount to. */
struct snapshot *snapshot_open_present(struct store *store, const Checkpoint *checkpoint);

void snapshot_close(struct snapshot *snapshot);
void *snapshot_note(struct snapshot *snapshot, const ProtobufCMessageDescriptor *type);

/* For a store whose note is a Checkpoint: about a megabyte of its records, for the caller to free.
 * The last part, and only that, has the checkpoint. */
SnapshotPart *snapshot_next_part(struct snapshot *snapshot);

/* Fills an empty store, part by part. Fails if the records do not come to the digest promised. */
bool store_take_part(struct store *store, const SnapshotPart *part);
