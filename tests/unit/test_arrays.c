#include "unit/world.h"

#include <stdio.h>

#include "dialect/pbs/datetime.h"
#include "model/jobs/deferred_work.h"
#include "model/state/index_range.h"
#include "model/state/job_id.h"
#include "model/state/record_cache.h"

enum {
    INDICES = 64
};

static void assert_ranges_are(struct ranges ranges, const bool *expected)
{
    int64_t count = 0, next = -1;

    for (int64_t index = INDICES; index-- > 0;) {
        count += expected[index];
        next = expected[index] ? index : next;
        assert_int_equal(ranges_have(ranges, index), expected[index]);
        assert_int_equal(ranges_from(ranges, index), next);
    }
    assert_int_equal(ranges_count(ranges), count);
}

TEST(ranges_agree_with_a_plain_set_whatever_is_taken_out)
{
    for (int round = 0; round < 300; round++) {
        int64_t first = random_below(10), last = 20 + random_below(20), step = 1 + random_below(4);
        bool expected[INDICES] = {[50] = true, [51] = true, [60] = true};
        struct error error;
        char text[64];

        snprintf(text, sizeof text, "60, %d-%d:%d,50-51", (int)first, (int)last, (int)step);
        for (int64_t index = first; index <= last; index += step)
            expected[index] = true;

        Array *parsed = ranges_parse(text, &error);
        Array *array = WIRE_NEW(array);

        assert_ranges_are(RANGES(parsed, indices), expected);
        for (size_t i = 0; i < parsed->n_indices; i++)
            APPEND(array->pending, array->n_pending, wire_copy(parsed->indices[i]));
        for (int cut = 0; cut < 8; cut++) {
            int64_t from = random_below(INDICES - 8), to = from + random_below(8), taken = 0;

            for (int64_t index = from; index <= to; expected[index++] = false)
                taken += expected[index];
            assert_int_equal(take_pending(array, from, to), taken);
            assert_ranges_are(RANGES(array, pending), expected);
        }
        wire_free(array);
        wire_free(parsed);
    }
}

TEST(indices_that_are_written_wrong_are_refused)
{
    static const char *const wrong[] = {
        "",      "5-1",   "1-",        "-1",  "1-9:0",
        "1-5,3", "1-9:x", "1-4194304", "1 2", "1-99999999999999999999"};
    struct error error;

    ARRAY_EACH (text, wrong)
        assert_null(ranges_parse(*text, &error));
}

TEST(an_array_starts_as_many_as_its_throttle_allows_also_after_a_reload)
{
    add_node("n1", 8);

    uint64_t array = submit("array_indices_submitted=1-1000000%3");

    assert_int_equal(tree_count(&world.state->jobs), 1);
    assert_int_equal(schedule_all(), 3);
    reload();
    assert_int_equal(schedule_all(), 0);
    finish(element_id(array, 2));
    assert_int_equal(schedule_all(), 1);
    assert_job(element_id(array, 4), "job_state", "R");
    assert_job(array, "array_indices_remaining", "5-1000000");
}

TEST(a_crowd_of_dependents_hears_of_a_start_before_it_hears_of_the_end)
{
    add_node("n1", 1);

    uint64_t first = submit("");

    for (int i = 0; i < 3 * SLICE_JOBS; i++)
        submit(i % 2 ? "Hold_Types=u depend=after:1" : "Hold_Types=u depend=afterok:1");
    schedule_all();
    finish(first);
    assert_true(has_backlog(world.state));
    reload();
    expire();
    assert_int_equal(tree_count(&world.state->waits), 0);
    assert_int_equal(world.state->job_counts[JOB_STATE__HELD], 3 * SLICE_JOBS);
    assert_int_equal(count_records(SHELF_DEFERRED_WORK), 0);
}

TEST(the_running_elements_of_a_large_array_are_stopped_a_slice_at_a_time)
{
    add_node("n1", 1200);

    uint64_t array = submit("array_indices_submitted=1-5000 mem=1mb");

    assert_int_equal(schedule_all(), 1200);
    assert_status(delete_id(array), OK);
    assert_int_equal(world.state->job_counts[JOB_STATE__EXITING], SLICE_JOBS);
    assert_job(array, "array_indices_remaining", "-");
    reload();
    expire();
    assert_int_equal(world.state->job_counts[JOB_STATE__EXITING], 1200);
}

TEST(deleting_every_other_element_reaches_all_that_run_however_many_pieces_it_leaves)
{
    DeleteJob odd = DELETE_JOB__INIT;

    add_node("n1", 1200);
    submit("array_indices_submitted=1-14000 mem=1mb");
    assert_int_equal(schedule_all(), 1200);
    odd.job = "1[1-14000:2]";
    assert_status(request(CHANGE(DELETE_JOB, delete_job, &odd)), OK);
    expire();
    assert_int_equal(world.state->job_counts[JOB_STATE__EXITING], 600);
}

TEST(a_long_line_takes_a_new_order_in_slices_and_keeps_few_records_in_memory)
{
    set(KIND__SERVER, "", "max_user_priority=1023");
    for (int i = 0; i < 3000; i++)
        submit("");

    uint64_t urgent = submit("Priority=5");

    set(KIND__QUEUE, "workq", "job_order=fifo");
    assert_true(has_backlog(world.state));
    record_cache_trim(world.state);
    assert_in_range(world.state->record_cache->count, 1, 1500);
    expire();
    add_node("n1", 1);
    schedule_all();
    assert_job(1, "job_state", "R");
    assert_job(urgent, "job_state", "Q");
}

TEST(a_long_chain_of_dependencies_falls_together)
{
    add_node("n1", 1);

    uint64_t first = submit(""), last = first;

    for (int link = 0; link < 20000; link++) {
        char settings[64];

        snprintf(settings, sizeof settings, "depend=afterok:%d", (int)last);
        last = submit(settings);
    }
    reload();
    assert_status(delete_id(first), OK);
    assert_int_equal(tree_count(&world.state->jobs), 20000 - SLICE_JOBS);
    reload();
    expire();
    assert_int_equal(tree_count(&world.state->jobs), 0);
    assert_int_equal(tree_count(&world.state->waits), 0);
    assert_mentions(job_value(last, "comment"), "can never hold");
}

TEST(a_job_waits_for_all_of_its_dependencies)
{
    add_node("n1", 4);

    uint64_t one = submit(""), two = submit(""), after = submit("depend=afterok:1,afterany:2");

    assert_int_equal(schedule_all(), 2);
    finish(one);
    reload();
    assert_int_equal(schedule_all(), 0);
    assert_mentions(why(after), "afterany:2");
    finish(two);
    assert_int_equal(schedule_all(), 1);
}

TEST(what_a_time_leaves_out_makes_it_the_next_such)
{
    static const char *const cases[][2] = {
        {"1300", "2030-12-31 13:00:00"},       {"1100", "2031-01-01 11:00:00"},
        {"051100.30", "2031-01-05 11:00:30"},  {"03010900", "2031-03-01 09:00:00"},
        {"3202291000", "2032-02-29 10:00:00"}, {"202001011000", "2020-01-01 10:00:00"}};
    static const char *const wrong[] = {"", "930", "2460", "1200.5", "3102301000", "12:00"};
    const time_t now =
        timegm(&(struct tm){.tm_year = 130, .tm_mon = 11, .tm_mday = 31, .tm_hour = 12});
    struct error error;
    time_t result;
    char shown[32];

    setenv("TZ", "UTC", true);
    tzset();
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_true(parse_datetime(cases[i][0], now, &result, &error));
        strftime(shown, sizeof shown, "%F %T", gmtime(&result));
        assert_string_equal(shown, cases[i][1]);
    }
    ARRAY_EACH (text, wrong)
        assert_false(parse_datetime(*text, now, &result, &error));
}

int main(void)
{
    const struct CMUnitTest arrays[] = {
        STORY(ranges_agree_with_a_plain_set_whatever_is_taken_out),
        STORY(indices_that_are_written_wrong_are_refused),
        STORY(an_array_starts_as_many_as_its_throttle_allows_also_after_a_reload),
        STORY(a_crowd_of_dependents_hears_of_a_start_before_it_hears_of_the_end),
        STORY(the_running_elements_of_a_large_array_are_stopped_a_slice_at_a_time),
        STORY(deleting_every_other_element_reaches_all_that_run_however_many_pieces_it_leaves),
        STORY(a_long_line_takes_a_new_order_in_slices_and_keeps_few_records_in_memory),
        STORY(a_long_chain_of_dependencies_falls_together),
        STORY(a_job_waits_for_all_of_its_dependencies),
        STORY(what_a_time_leaves_out_makes_it_the_next_such),
    };

    return cmocka_run_group_tests(arrays, NULL, NULL);
}
