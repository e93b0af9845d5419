/* journal.h - Raft's log, as the records of a store of its own. The store's note is the ballot, so
 * one flush makes term, vote and entries durable together. */
#pragma once

#include "store/store.h"

struct journal {
    struct store *store;
    uint64_t first; /* it holds the entries from `first` to `last`, and none if first > last */
    uint64_t last;
};

struct journal_entry {
    uint64_t term;
    uint8_t type;
    struct bytes data;
};

bool journal_open(struct journal *journal, const char *path, struct error *error);

/* The entry must be there. Its data lasts until the journal next changes or ends a flush. */
struct journal_entry journal_get(const struct journal *journal, uint64_t index);

/* Puts an entry at `index`, and drops any that were there or after it. */
void journal_put(struct journal *journal, uint64_t index, struct journal_entry entry);

/* Drops the entries before `index`. */
void journal_compact(struct journal *journal, uint64_t index);

/* Drops all entries; the next one will follow `last`. */
void journal_restart(struct journal *journal, uint64_t last);
