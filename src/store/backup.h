/* backup.h - a snapshot as a file.
 *
 * The file is the line "muster backup 1", and then the snapshot's parts. Each is its size and its
 * XXH3 checksum, as big-endian 64-bit numbers, and a SnapshotPart. The last holds the digest of all
 * the records, so a file that has lost, gained or swapped parts is found out too. */
#pragma once

#include "store/store.h"

/* Adds the next piece of the file to `out`. Returns false after the last. */
bool backup_write_next(struct snapshot *snapshot, struct text *out);

/* Fills an empty store from the file, flushing as it goes. */
bool backup_read(int fd, struct store *store, struct error *error);

/* Checks the whole file as that would, and writes nothing. Returns its server's record, which the
 * caller frees, or NULL. */
ServerRecord *backup_inspect(int fd, struct error *error);
