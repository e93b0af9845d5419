/* blob.h - scripts and environments, stored once however many jobs share them. Id 0 is empty. */
#pragma once

#include "model/state/records.h"

/* Returns the id of `content`, and counts one more use of it. */
uint64_t blob_acquire(struct records *records, struct bytes content);

void blob_share(struct records *records, uint64_t id); /* counts one more */

/* Counts one use less, destroys the blob after the last, and sets *id to 0. */
void blob_release(struct records *records, uint64_t *id);

/* The content lasts until the records next change. */
struct bytes blob_get(struct records *records, uint64_t id);
