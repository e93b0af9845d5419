#include "unit/world.h"

#include "model/jobs/attempt_records.h"
#include "model/policy/budget.h"

static void add_lab(const char *settings)
{
    add_node("n1", 16);
    create(KIND__ACCOUNT, "lab", settings);
    create(KIND__ACCOUNT, "team", "parent=lab members=user");
}

static uint64_t submit_beyond_budget(const char *settings)
{
    struct outcome outcome = try_submit(settings, "true");

    assert_status(outcome, OK);
    assert_mentions(outcome.reason.text, "the job waits until its budget covers it");
    return outcome.job_id;
}

static uint64_t run_for(int64_t seconds, const char *settings)
{
    uint64_t id = submit(settings);

    assert_int_equal(schedule_all(), 1);
    pass_seconds(seconds);
    return id;
}

static const char *charge_for(int64_t seconds, const char *settings)
{
    uint64_t id = run_for(seconds, settings);

    finish(id);
    return job_value(id, "charged_core_seconds");
}

TEST(a_job_starts_only_if_what_is_left_covers_its_whole_walltime)
{
    add_lab("budget_core_hours=10");

    uint64_t first = run_for(1800, "ncpus=2 walltime=4:00:00");
    uint64_t second = submit_beyond_budget("ncpus=3 walltime=3:00:00"),
             endless = submit_beyond_budget("");

    reload();
    assert_int_equal(schedule_all(), 0);
    assert_mentions(
        why(second),
        "the budget of account lab is 10 core-hours, of which 8 are spent or set aside");
    assert_mentions(why(endless), "no budget covers a job that has no walltime");
    finish(first);
    assert_int_equal(schedule_all(), 1);
    become("manager");
    assert_status(alter(second, "walltime=3:00:01"), OVER_LIMIT);
    set(KIND__ACCOUNT, "lab", "budget_core_hours+=0.5");
    assert_status(alter(second, "walltime=3:10:00"), OK);
}

TEST(a_start_that_was_decided_before_the_budget_went_is_refused)
{
    add_lab("budget_core_hours=1");
    submit("walltime=1:00:00");

    struct decisions decisions =
        schedule(world.state, world.now_ms, STARTS_ALL, &(struct bookmark){0});

    set(KIND__ACCOUNT, "lab", "budget_core_hours=0.5");
    assert_int_equal(decisions.count, 1);
    assert_int_not_equal(apply(*decisions.commands[0]).status, STATUS__OK);
    assert_int_equal(world.state->job_counts[JOB_STATE__RUNNING], 0);
    decisions_free(&decisions);
}

TEST(a_budget_renews_until_its_end)
{
    add_lab("budget_core_hours=1 budget_period=day budget_end=1970-01-03");
    charge_for(3600, "walltime=3600");

    uint64_t waiting = submit_beyond_budget("walltime=3600");

    assert_int_equal(schedule_all(), 0);
    assert_mentions(why(waiting), "it renews at 1970-01-02 00:00:00");
    assert_int_equal(next_renewal_ms(world.state, world.now_ms), DAY_MS);
    world.now_ms = DAY_MS;
    assert_int_equal(schedule_all(), 1);
    finish(waiting);
    world.now_ms = 2 * DAY_MS;
    waiting = submit_beyond_budget("walltime=1");
    assert_int_equal(schedule_all(), 0);
    assert_mentions(why(waiting), "ended at 1970-01-03");
}

TEST(periods_follow_one_another_with_no_gap)
{
    static const char *const periods[] = {"day", "week", "month", "quarter", "year", "100:00:00"};
    Policy policy = POLICY__INIT;

    for (int round = 0; round < 5000; round++) {
        policy.budget_period = lend(periods[random_below(COUNT(periods))]);
        policy.budget_start_ms = random_below(2) * random_below(20000) * DAY_MS;

        int64_t now_ms = policy.budget_start_ms + random_below(100000) * HOUR_MS;
        struct budget_period period = budget_period_at(&policy, now_ms);

        assert_true(period.is_open && period.start_ms <= now_ms && now_ms < period.end_ms);
        assert_int_equal(budget_period_at(&policy, period.end_ms).start_ms, period.end_ms);
        assert_int_equal(budget_period_at(&policy, period.end_ms - 1).start_ms, period.start_ms);
    }
}

TEST(a_whole_node_is_charged_and_limited_as_one)
{
    add_lab("");
    assert_string_equal(charge_for(3, "place=excl"), "48");
    set(KIND__ACCOUNT, "lab", "max_run_res.ncpus=[o:PBS_ALL=2]");
    submit("place=excl");
    assert_int_equal(schedule_all(), 0);
}

TEST(memory_and_gpus_cost_what_the_queue_and_the_qos_say)
{
    add_lab("");
    set(KIND__NODE, "n1", "resources_available.ngpus=2");
    set(KIND__QUEUE, "workq",
        "charge_weight.ncpus=1 charge_weight.mem=0.25 charge_weight.ngpus=10");
    assert_string_equal(charge_for(10, "ncpus=2 mem=4gb ngpus=1"), "130");
    set(KIND__QUEUE, "workq", "charge_combination=max");
    assert_string_equal(charge_for(10, "ncpus=2 mem=4gb ngpus=1"), "100");
    set(KIND__QOS, "normal", "usage_factor=0.5");
    assert_string_equal(charge_for(10, "ncpus=2"), "10");
    set(KIND__ACCOUNT, "lab", "budget_gpu_hours=0");
    submit_beyond_budget("ngpus=1 walltime=60");
    assert_string_equal(charge_for(10, "ncpus=2"), "10");
}

TEST(every_attempt_is_recorded_and_the_site_says_whether_a_lost_one_costs)
{
    static const int64_t charges[] = {120, 0, 30, 4};
    struct attempt_place place = {0};

    add_lab("");

    uint64_t id = run_for(120, "");

    assert_status(rerun_id(id), OK);
    finish(id);
    for (int lost = 0; lost < 2; lost++) {
        assert_int_equal(schedule_all(), 1);
        pass_seconds(30);
        boot_node("n1", lost ? "third" : "second", 16, 64);
        set(KIND__SERVER, "", "charge_lost_attempts=true");
    }
    assert_int_equal(schedule_all(), 1);
    pass_seconds(4);
    finish(id);
    assert_job(id, "charged_core_seconds", "154");
    ARRAY_EACH (charge, charges) {
        AttemptRecord *record = must(next_attempt_by_job(world.state, &place, id));

        assert_int_equal(record->charged_core_seconds, *charge);
        wire_free(record);
    }
    assert_null(next_attempt_by_job(world.state, &place, id));
}

TEST(a_record_outlasts_the_history_for_as_long_as_the_site_says)
{
    add_lab("");
    set(KIND__SERVER, "", "job_history_duration=60 job_record_duration=240:00:00");
    charge_for(5, "");
    pass_seconds(9 * DAY_MS / 1000);
    expire();
    assert_int_equal(count_records(SHELF_HISTORY), 0);
    assert_int_equal(count_records(SHELF_ATTEMPTS), 1);
    pass_seconds(3 * DAY_MS / 1000);
    expire();
    assert_int_equal(count_records(SHELF_ATTEMPTS), 0);
    assert_null(next_attempt_by_job(world.state, &(struct attempt_place){0}, UINT64_MAX));
}

int main(void)
{
    const struct CMUnitTest budgets[] = {
        STORY(a_job_starts_only_if_what_is_left_covers_its_whole_walltime),
        STORY(a_start_that_was_decided_before_the_budget_went_is_refused),
        STORY(a_budget_renews_until_its_end),
        STORY(periods_follow_one_another_with_no_gap),
        STORY(a_whole_node_is_charged_and_limited_as_one),
        STORY(memory_and_gpus_cost_what_the_queue_and_the_qos_say),
        STORY(every_attempt_is_recorded_and_the_site_says_whether_a_lost_one_costs),
        STORY(a_record_outlasts_the_history_for_as_long_as_the_site_says),
    };

    return cmocka_run_group_tests(budgets, NULL, NULL);
}
