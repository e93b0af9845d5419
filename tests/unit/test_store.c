#include "unit/world.h"

#include "store/journal.h"

enum {
    KEYS = 64
};

static void check_contents(struct records *records, const uint8_t *expected)
{
    struct key cursor = key_on(SHELF_LOG);
    struct bytes value;

    for (uint64_t i = 0; i < KEYS; i++) {
        struct key key = key_by_number(SHELF_LOG, i);

        assert_int_equal(records->get(records, key_bytes(&key), &value), expected[i] != 0);
        if (!expected[i])
            continue;
        assert_int_equal(value.data[0], expected[i]);
        assert_true(records_next(records, &cursor, &value));
        assert_int_equal(get_u64(cursor.data + 1), i);
        assert_int_equal(value.data[0], expected[i]);
    }
    assert_false(records_next(records, &cursor, NULL));
}

static void change_at_random(struct records *records, uint8_t *expected)
{
    for (int i = 0; i < 10; i++) {
        uint64_t number = (uint64_t)random_below(KEYS);
        struct key key = key_by_number(SHELF_LOG, number);

        expected[number] = (uint8_t)random_below(3);
        if (expected[number])
            records->put(records, key_bytes(&key), (struct bytes){&expected[number], 1});
        else
            records_erase(records, key);
    }
    check_contents(records, expected);
}

TEST(reads_see_every_change_at_every_stage_of_a_flush)
{
    struct records *records = store_records(world.store);
    uint64_t digest_before = store_digest(world.store);
    uint8_t expected[KEYS] = {0};
    struct error error;

    for (int round = 0; round < 30; round++) {
        change_at_random(records, expected);
        store_begin_flush(world.store, &(Expire)EXPIRE__INIT);
        change_at_random(records, expected);
        assert_true(store_write(world.store, &error));
        change_at_random(records, expected);
        store_end_flush(world.store);
    }
    reload();
    check_contents(store_records(world.store), expected);

    assert_int_not_equal(store_digest(world.store), digest_before);
    for (uint64_t i = 0; i < KEYS; i++)
        records_erase(store_records(world.store), key_by_number(SHELF_LOG, i));
    assert_int_equal(store_digest(world.store), digest_before);
}

TEST(a_snapshot_does_not_see_later_flushes)
{
    struct error error;
    int jobs = 0;

    submit("");
    reload();

    uint64_t digest = store_digest(world.store);
    struct snapshot *snapshot = snapshot_open(world.store);

    submit("");
    assert_true(store_flush(world.store, &(Expire)EXPIRE__INIT, &error));

    SnapshotPart *part = snapshot_next_part(snapshot);

    for (size_t i = 0; i < part->n_pairs; i++)
        jobs += part->pairs[i]->key.data[0] == SHELF_JOBS;
    assert_int_equal(jobs, 1);
    assert_int_equal(part->digest, digest);
    wire_free(part);
    snapshot_close(snapshot);
}

TEST(the_log_keeps_what_neither_truncation_nor_compaction_took)
{
    struct path path = path_in(world.directory.text, "log");
    struct journal journal;
    struct error error;

    assert_true(journal_open(&journal, path.text, &error));
    for (uint64_t index = 1; index <= 9; index++)
        journal_put(&journal, index, (struct journal_entry){1});
    assert_true(store_flush(journal.store, &(Ballot)BALLOT__INIT, &error));
    journal_put(&journal, 6, (struct journal_entry){2, 3, {(const uint8_t *)"x", 1}});
    journal_compact(&journal, 4);
    assert_true(store_flush(journal.store, &(Ballot)BALLOT__INIT, &error));
    journal_put(&journal, 7, (struct journal_entry){2}); /* never flushed */
    store_close(journal.store);

    assert_true(journal_open(&journal, path.text, &error));
    assert_int_equal(journal.first, 4);
    assert_int_equal(journal.last, 6);
    assert_int_equal(journal_get(&journal, 5).term, 1);
    assert_int_equal(journal_get(&journal, 6).term, 2);
    assert_int_equal(journal_get(&journal, 6).type, 3);
    assert_memory_equal(journal_get(&journal, 6).data.data, "x", 1);
    store_close(journal.store);
}

int main(void)
{
    const struct CMUnitTest store[] = {
        STORY(reads_see_every_change_at_every_stage_of_a_flush),
        STORY(a_snapshot_does_not_see_later_flushes),
        STORY(the_log_keeps_what_neither_truncation_nor_compaction_took),
    };

    return cmocka_run_group_tests(store, NULL, NULL);
}
