/* records.h - the one interface through which the state machine reaches what is stored: an ordered
 * map of bytes. Changes are seen at once, and reach the disk later without the model's help. */
#pragma once

#include "wire/wire.h"

struct pair {
    struct bytes key;
    struct bytes value;
};

/* What `get` and `seek` return lasts until the next change. */
struct records {
    bool (*get)(struct records *records, struct bytes key, struct bytes *value);
    /* Among the keys that have their first `shared` bytes in common with `at_least`. So it need not
     * pass what has lately been erased beyond them. */
    bool (*seek)(struct records *records, struct bytes at_least, size_t shared, struct pair *found);
    void (*put)(struct records *records, struct bytes key, struct bytes value);
    void (*erase)(struct records *records, struct bytes key);
};

/* Records that keep nothing, for a state that is only tried out. */
struct records *no_records(void);

/* A key's first byte says what it holds. */
enum shelf {
    SHELF_SERVER = 'S',
    SHELF_POLICY = 'P',          /* the server's */
    SHELF_RESOURCES = 'C',       /* name */
    SHELF_LIMITSETS = 'M',       /* name */
    SHELF_USAGE = 'U',           /* party */
    SHELF_CHARGES = 'G',         /* hour, a hash of the names */
    SHELF_METERS = 'm',          /* account, user, the hour inverted */
    SHELF_QOS = 'q',             /* name */
    SHELF_ACCOUNTS = 'D',        /* name */
    SHELF_ASSOCIATIONS = 'd',    /* name */
    SHELF_USERS = 'u',           /* name */
    SHELF_FILTERS = 'F',         /* name */
    SHELF_ATTEMPTS = 'A',        /* the day of its end, owner, id, attempt */
    SHELF_ATTEMPTS_BY_JOB = 'a', /* id, attempt */
    SHELF_RESERVATIONS = 'V',    /* name */
    SHELF_MAINTENANCES = 'W',    /* name */
    SHELF_CALENDAR = 'Z',
    SHELF_QUEUES = 'Q',          /* name */
    SHELF_NODES = 'N',           /* name */
    SHELF_JOBS = 'j',            /* id */
    SHELF_FORMAT1_JOBS = 'J',    /* id; release 0.1.0 reads these before it checks the format */
    SHELF_HISTORY = 'H',         /* id */
    SHELF_HISTORY_BY_AGE = 'h',  /* time, id */
    SHELF_ELEMENT_NUMBERS = 'n', /* the last of a numbered array's */
    SHELF_STEPS = 'e',           /* a job's id, the number of a page */
    SHELF_RECEIPTS = 'R',        /* user, request id, fingerprint */
    SHELF_RECEIPTS_BY_AGE = 'r', /* time, the receipt's key */
    SHELF_WORDING = 'w',         /* as a receipt's; the state hash leaves this shelf out */
    SHELF_BLOBS = 'B',           /* id */
    SHELF_BLOB_USES = 'b',       /* id */
    SHELF_SCRIPT_PIECES = 'p',   /* number */
    SHELF_MAIL = 'O',            /* number */
    SHELF_DEFERRED_WORK = 'K',   /* number */
    SHELF_TOKENS = 'T',          /* the start of its digest */
    SHELF_EVENTS = 'E',          /* number */
    SHELF_REVOKED = 'X',         /* a certificate's serial */
    SHELF_LOG = 'L',             /* index; in the log's own store */
};

enum {
    MAX_KEY_BYTES = 500
}; /* LMDB takes 511 */

struct key {
    size_t size;
    uint8_t data[MAX_KEY_BYTES];
};

struct key key_on(enum shelf shelf);
struct key key_by_number(enum shelf shelf, uint64_t number);
struct key key_by_name(enum shelf shelf, const char *name);
void key_add(struct key *key, const void *data, size_t size);
void key_add_number(struct key *key, uint64_t number);
struct bytes key_bytes(const struct key *key);

void records_save(struct records *records, struct key key, const void *message);
void records_erase(struct records *records, struct key key);

/* Returns an owned message, or NULL if there is none. */
void *records_load(struct records *records, struct key key, const ProtobufCMessageDescriptor *type);

/* Moves `cursor` on to the next key of its shelf. `value` may be NULL. */
bool records_next(struct records *records, struct key *cursor, struct bytes *value);

/* The same, for as long as the first `shared` bytes of the cursor stay as they are. */
bool records_next_within(struct records *records, size_t shared, struct key *cursor,
                         struct bytes *value);
