#include "store/journal.h"

#include <assert.h>

/* An entry's value is its term, its type and its data. */
enum {
    HEADER_BYTES = sizeof(uint64_t) + 1
};

static struct key key_of(uint64_t index)
{
    return key_by_number(SHELF_LOG, index);
}

bool journal_open(struct journal *journal, const char *path, struct error *error)
{
    *journal = (struct journal){store_open(path, error), .first = 1};
    if (!journal->store)
        return false;

    for (struct key key = key_on(SHELF_LOG);
         records_next(store_records(journal->store), &key, NULL);) {
        if (journal->last == 0)
            journal->first = get_u64(key.data + 1);
        journal->last = get_u64(key.data + 1);
    }
    return true;
}

struct journal_entry journal_get(const struct journal *journal, uint64_t index)
{
    struct records *records = store_records(journal->store);
    struct key key = key_of(index);
    struct bytes value;
    bool found = records->get(records, key_bytes(&key), &value);

    assert(found);
    return (struct journal_entry){
        .term = get_u64(value.data),
        .type = value.data[HEADER_BYTES - 1],
        .data = {value.data + HEADER_BYTES, value.size - HEADER_BYTES},
    };
}

void journal_put(struct journal *journal, uint64_t index, struct journal_entry entry)
{
    struct records *records = store_records(journal->store);
    struct key key = key_of(index);
    struct text value = {0};
    uint8_t header[HEADER_BYTES];

    assert(index >= journal->first && index <= journal->last + 1);
    while (journal->last > index)
        records_erase(records, key_of(journal->last--));

    put_u64(header, entry.term);
    header[HEADER_BYTES - 1] = entry.type;
    text_add(&value, header, sizeof header);
    text_add(&value, entry.data.data, entry.data.size);
    records->put(records, key_bytes(&key), text_bytes(&value));
    text_free(&value);
    journal->last = index;
}

void journal_compact(struct journal *journal, uint64_t index)
{
    assert(index <= journal->last + 1);
    while (journal->first < index)
        records_erase(store_records(journal->store), key_of(journal->first++));
}

void journal_restart(struct journal *journal, uint64_t last)
{
    journal_compact(journal, journal->last + 1);
    journal->first = last + 1;
    journal->last = last;
}
