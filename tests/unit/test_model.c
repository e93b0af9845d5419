#include "unit/world.h"

#include "model/jobs/attempt.h"
#include "model/state/receipt.h"

TEST(a_job_that_asks_for_nothing_gets_the_default_chunk)
{
    assert_job(submit(""), "Resource_List.select", "1:ncpus=1:mem=1000mb");
    assert_job(submit("select=2:ncpus=3+mem=2gb"), "Resource_List.select",
               "2:ncpus=3:mem=1000mb+1:ncpus=1:mem=2gb");
    assert_job(submit("ncpus=2 mEM=3GB"), "Resource_List.select", "1:ncpus=2:mem=3gb");
}

TEST(a_bad_request_is_refused_with_its_cause_and_takes_no_id)
{
    add_node("n1", 4);
    add_node("n2", 4);
    assert_refused("colour=red", STATUS__UNKNOWN_RESOURCE, "colour");
    assert_refused("select=1:colour=red", STATUS__UNKNOWN_RESOURCE, "colour");
    assert_refused("select=1:mem=4xb", STATUS__BAD_VALUE, "\"4xb\" is not a size");
    assert_refused("select=0:ncpus=1", STATUS__BAD_VALUE, "number of chunks");
    assert_refused("select=1:ncpus", STATUS__BAD_VALUE, "RESOURCE=VALUE");
    assert_refused("select=1+", STATUS__BAD_VALUE, "number of chunks");
    assert_refused("select=1 ncpus=2", STATUS__BAD_VALUE, "cannot stand beside select");
    assert_refused("walltime=soon", STATUS__BAD_VALUE, "\"soon\" is not a time");
    assert_refused("Job_Name=a\nb", STATUS__BAD_VALUE, "control character");
    assert_refused("Exit_status=0", STATUS__READ_ONLY, "Exit_status");
    assert_refused("queue=none", STATUS__UNKNOWN_QUEUE, "none");
    assert_refused("select=ncpus=5", STATUS__TOO_LARGE,
                   "ncpus (a chunk needs 5, the most on one node is 4)");
    assert_refused("select=3:mem=12gb", STATUS__TOO_LARGE,
                   "mem (the job needs 36gb, all nodes together have 32gb)");
    assert_refused("select=3:mem=9gb", STATUS__TOO_LARGE, "room for 2");
    assert_refused("select=2:ncpus=3+1:ncpus=2", STATUS__TOO_LARGE, "not all of them together");
    assert_refused("select=1000000:mem=100tb", STATUS__TOO_LARGE, "more mem than any cluster");
    assert_int_equal(submit(""), 1);
}

TEST(a_retry_gets_the_first_answer_for_a_day)
{
    world.request_id = "once";
    assert_int_equal(submit(""), 1);
    reload();
    assert_int_equal(submit(""), 1);

    struct outcome other = try_submit("", "false");

    assert_int_equal(other.job_id, 1);
    assert_mentions(other.reason.text, "Use a new id");
    assert_status(delete_id(1), OK);
    assert_status(delete_id(1), OK);

    become("other");
    assert_int_equal(submit(""), 2);
    pass_seconds(world.state->server->receipt_lifetime_s - 1);
    expire();
    assert_int_equal(submit(""), 2);
    pass_seconds(1);
    expire();
    assert_int_equal(submit(""), 3);
}

static bool (*seek_unwatched)(struct records *records, struct bytes at_least, size_t shared,
                              struct pair *found);
static uint64_t sought_from_ms[UINT8_MAX]; /* by shelf */

static bool seek_watched(struct records *records, struct bytes at_least, size_t shared,
                         struct pair *found)
{
    if (at_least.size > sizeof(uint64_t))
        sought_from_ms[at_least.data[0]] = get_u64(at_least.data + 1);
    return seek_unwatched(records, at_least, shared, found);
}

/* The store passes over keys that it has not yet erased on disk, and there can be a million. */
TEST(expiry_does_not_search_where_it_has_erased)
{
    pass_seconds(7 * 24L * 3600);

    uint64_t erased_ms = (uint64_t)world.now_ms;

    assert_status(delete_id(submit("")), OK);
    pass_seconds(10 * 365L * 24 * 3600);
    expire();
    seek_unwatched = world.state->records->seek;
    world.state->records->seek = seek_watched;
    expire();
    assert_in_range(sought_from_ms[SHELF_HISTORY_BY_AGE], erased_ms, world.now_ms);
    assert_in_range(sought_from_ms[SHELF_RECEIPTS_BY_AGE], erased_ms, world.now_ms);
    assert_int_equal(sought_from_ms[SHELF_ATTEMPTS], erased_ms / DAY_MS);
}

TEST(a_refused_submission_may_be_corrected_under_its_id)
{
    world.request_id = "once";
    assert_status(try_submit("walltime=x", "true"), BAD_VALUE);
    pass_seconds(3600);
    assert_int_equal(submit("walltime=1"), 1);
    pass_seconds(world.state->server->receipt_lifetime_s - 3600);
    expire();
    assert_int_equal(submit("walltime=1"), 1);
}

TEST(only_its_owner_and_managers_touch_a_job_or_see_its_environment)
{
    uint64_t id = submit("");

    assert_job(id, "Variable_List", "KEY=secret");
    assert_status(hold_id(id, "s", false), NOT_PERMITTED);
    become("other");
    assert_job(id, "Variable_List", "");
    assert_status(hold_id(id, "u", false), NOT_PERMITTED);
    assert_status(delete_id(id), NOT_PERMITTED);
    become("manager");
    assert_status(hold_id(id, "s", false), OK);
    become("user");
    assert_mentions(hold_id(id, "u", true).reason.text, "still has the hold \"s\"");
    assert_job(id, "job_state", "H");
    become("root");
    assert_status(try_submit("", "true"), NOT_PERMITTED);
    assert_status(delete_id(id), OK);
}

TEST(a_node_vouches_only_for_the_users_whose_jobs_it_runs)
{
    add_node("n1", 4);
    become("manager");
    submit("");
    become("user");

    uint64_t victim = submit("Hold_Types=u");

    schedule_all();
    world.caller.host = "n1";
    world.caller.on_node = true;
    assert_status(try_submit("", "true"), NOT_PERMITTED);
    world.caller.user = "manager";
    assert_status(try_submit("", "true"), OK);
    assert_status(delete_id(victim), NOT_PERMITTED);
}

TEST(settings_take_effect_together_or_not_at_all)
{
    assert_status(
        manage(CONFIGURE__ACTION__SET, KIND__SERVER, "", "scheduling=false default_queue=none"),
        UNKNOWN_QUEUE);
    assert_true(world.state->server->scheduling);
    assert_status(manage(CONFIGURE__ACTION__CREATE, KIND__QUEUE, "q", "enabled=true priority=x"),
                  BAD_VALUE);
    assert_null(state_queue(world.state, "q"));

    set(KIND__SERVER, "", "managers+=a@*,b managers+=b managers-=a@* node_fail_requeue-=10");
    assert_string_equal(world.state->server->managers, "manager@*,b");
    assert_int_equal(world.state->server->node_fail_requeue_s, 300);
    set(KIND__SERVER, "", "node_fail_requeue");
    assert_int_equal(world.state->server->node_fail_requeue_s, 310);
}

TEST(a_decision_that_no_longer_holds_is_dropped)
{
    add_node("n1", 1);

    uint64_t first = submit("");
    struct decisions stale = schedule(world.state, world.now_ms, STARTS_ALL, &(struct bookmark){0});

    hold_id(first, "u", false);
    assert_status(apply(*stale.commands[0]), UNKNOWN_JOB);
    submit("");
    schedule_all();
    hold_id(first, "u", true);
    assert_status(apply(*stale.commands[0]), BUSY);
    assert_int_equal(state_node(world.state, "n1")->used.of[NCPUS], 1);
    decisions_free(&stale);
}

TEST(a_reboot_requeues_rerunnable_jobs_and_ends_the_rest)
{
    add_node("n1", 2);

    uint64_t again = submit("");
    uint64_t once = submit("Rerunable=n");

    schedule_all();
    add_node("n1", 2); /* only its agent has restarted */
    assert_job(again, "job_state", "R");

    boot_node("n1", "second", 2, 8);
    assert_job(once, "job_state", "F");
    assert_job(once, "Exit_status", "-4");
    assert_int_equal(schedule_all(), 1);
    assert_job(again, "run_count", "2");
    assert_mentions(job_value(again, "comment"), "attempt 1 was lost: node n1 has restarted");
    assert_status(end_attempt(again, 1, "n1", &(Ending)ENDING__INIT), UNKNOWN_JOB);
    assert_status(end_attempt(again, 2, "n2", &(Ending)ENDING__INIT), UNKNOWN_JOB);
}

TEST(a_job_that_loses_a_sister_node_is_stopped_before_it_runs_again)
{
    Ending stopped = ENDING__INIT;

    add_node("n1", 1);
    add_node("n2", 1);

    uint64_t id = submit("select=2");

    schedule_all();
    silence("n2", false);
    assert_mentions(job_value(id, "comment"), "node n2 is down");
    silence("n2", true);
    assert_job(id, "job_state", "E");
    stopped.stopped = true;
    assert_status(end_attempt(id, 1, "n1", &stopped), OK);
    assert_job(id, "job_state", "Q");
    assert_mentions(job_value(id, "comment"), "node n2 stayed silent");
}

TEST(a_job_that_keeps_losing_its_node_is_held)
{
    uint64_t id = submit("");

    for (int i = 0; i < MAX_LOST_ATTEMPTS; i++) {
        add_node("n1", 1);
        assert_int_equal(schedule_all(), 1);
        silence("n1", true);
    }
    assert_job(id, "Hold_Types", "s");
}

TEST(jobs_that_come_and_go_leave_no_record_behind)
{
    add_node("n1", 100);
    for (int i = 0; i < 1200; i++)
        submit("");
    assert_int_equal(count_records(SHELF_BLOBS), 2);
    for (const struct job *job; schedule_all(), (job = tree_first(&world.state->holding));)
        finish(job->id);
    assert_int_equal(count_records(SHELF_HISTORY), 1200);

    pass_seconds(world.state->server->history_s);
    expire();
    for (const char *shelf = "JHhRrBb"; *shelf; shelf++)
        assert_int_equal(count_records((enum shelf) * shelf), 0);
    reload();
    assert_int_equal(submit(""), 1201);
}

TEST(time_does_not_run_backwards)
{
    int64_t before_ms = world.now_ms;

    pass_seconds(-100);
    assert_int_equal(record_of(state_job(world.state, submit("")))->submitted_ms, before_ms);
}

int main(void)
{
    const struct CMUnitTest model[] = {
        STORY(a_job_that_asks_for_nothing_gets_the_default_chunk),
        STORY(a_bad_request_is_refused_with_its_cause_and_takes_no_id),
        STORY(a_retry_gets_the_first_answer_for_a_day),
        STORY(expiry_does_not_search_where_it_has_erased),
        STORY(a_refused_submission_may_be_corrected_under_its_id),
        STORY(only_its_owner_and_managers_touch_a_job_or_see_its_environment),
        STORY(a_node_vouches_only_for_the_users_whose_jobs_it_runs),
        STORY(settings_take_effect_together_or_not_at_all),
        STORY(a_decision_that_no_longer_holds_is_dropped),
        STORY(a_reboot_requeues_rerunnable_jobs_and_ends_the_rest),
        STORY(a_job_that_loses_a_sister_node_is_stopped_before_it_runs_again),
        STORY(a_job_that_keeps_losing_its_node_is_held),
        STORY(jobs_that_come_and_go_leave_no_record_behind),
        STORY(time_does_not_run_backwards),
    };

    return cmocka_run_group_tests(model, NULL, NULL);
}
