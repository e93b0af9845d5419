#include "unit/world.h"

#include "model/policy/charge.h"

static int64_t running(void)
{
    return world.state->job_counts[JOB_STATE__RUNNING];
}

static void submit_many(int count, const char *settings)
{
    while (count-- > 0)
        submit(settings);
}

TEST(a_queue_bounds_its_jobs_and_fills_in_what_they_leave_out)
{
    add_node("n1", 16);
    add_queue("medium", "resources_max.walltime=48:00:00 resources_min.ncpus=2 "
                        "resources_default.ncpus=4 default_chunk.mem=2gb");
    add_queue("long", "resources_max.walltime=100:00:00 resources_default.walltime=60:00:00");
    set(KIND__QUEUE, "workq", "enabled=false");

    uint64_t id = submit("queue=medium");

    assert_job(id, "Resource_List.walltime", "48:00:00");
    assert_job(id, "Resource_List.select", "1:ncpus=4:mem=2gb");
    assert_job(submit("queue=long"), "Resource_List.walltime", "60:00:00");
    assert_refused(
        "queue=medium walltime=72:00:00", STATUS__TOO_LARGE,
        "walltime 72:00:00 is over medium's resources_max of 48:00:00; queue long allows it");
    assert_refused("queue=medium ncpus=1", STATUS__TOO_LARGE,
                   "ncpus 1 is under medium's resources_min of 2");
    set(KIND__SERVER, "", "resources_max.nodect=2");
    assert_refused("queue=long select=3", STATUS__TOO_LARGE, "the server's resources_max of 2");
    assert_status(
        manage(CONFIGURE__ACTION__SET, KIND__QUEUE, "long", "resources_default.place=near"),
        BAD_VALUE);
    assert_status(manage(CONFIGURE__ACTION__SET, KIND__QUEUE, "long", "resources_max.host=n1"),
                  BAD_VALUE);
}

TEST(a_route_ends_at_the_first_queue_that_takes_the_job_or_gives_every_reason)
{
    add_node("n1", 4);
    add_queue("shortx", "from_route_only=true resources_max.walltime=60");
    add_queue("widex", "from_route_only=true resources_min.ncpus=4");
    add_queue("any", "queue_type=route route_destinations=shortx,widex,any,gone");

    uint64_t brief = submit("queue=any walltime=10");

    assert_job(brief, "queue", "shortx");
    assert_job(submit("queue=any walltime=100 ncpus=4"), "queue", "widex");
    assert_refused(
        "queue=any walltime=100", STATUS__NO_ROUTE,
        "(shortx: walltime 00:01:40 is over shortx's resources_max of 00:01:00; "
        "widex: ncpus 1 is under widex's resources_min of 4; any: it has been tried already; "
        "gone: there is no queue gone)");
    assert_refused("queue=shortx", STATUS__NOT_PERMITTED, "from_route_only; submit to any");
    set(KIND__QUEUE, "any", "started=false");
    assert_int_equal(schedule_all(), 0);
    assert_mentions(job_value(brief, "comment"), "Queue not started: any");
    assert_mentions(
        manage(CONFIGURE__ACTION__SET, KIND__QUEUE, "any", "max_run=[o:PBS_ALL=1]").reason.text,
        "has no effect");
}

TEST(a_queue_is_open_until_a_list_is_both_set_and_enabled)
{
    assert_string_equal(
        manage(CONFIGURE__ACTION__SET, KIND__QUEUE, "workq", "acl_users=a,b@login,c@elsewhere")
            .reason.text,
        "acl_users keeps nobody out until acl_user_enable is true");
    submit("");
    set(KIND__QUEUE, "workq", "acl_user_enable=true");
    assert_refused("", STATUS__NOT_PERMITTED, "the acl_users of queue workq do not admit user");
    become("b");
    submit("");
    become("c");
    assert_refused("", STATUS__NOT_PERMITTED, "do not admit c");
    set(KIND__QUEUE, "workq", "acl_users=*,-c acl_group_enable=true acl_groups=lab");
    assert_refused("", STATUS__NOT_PERMITTED, "do not admit c");
    become("d");
    assert_refused("", STATUS__NOT_PERMITTED, "admit no group of d");
    world.caller.groups = (char *[]){"other", "lab"};
    world.caller.n_groups = 2;
    submit("");
}

TEST(an_operator_runs_the_cluster_and_does_not_rule_it)
{
    Configure step = CONFIGURE__INIT;
    Setting setting = SETTING__INIT;
    uint64_t id = submit("");

    set(KIND__SERVER, "", "operators=op");
    become("op");
    step.settings = (Setting *[]){&setting};
    step.n_settings = 1;
    setting.name = "scheduling";
    setting.value = "false";
    assert_status(request(CHANGE(CONFIGURE, configure, &step)), OK);
    setting.name = "managers";
    assert_status(request(CHANGE(CONFIGURE, configure, &step)), NOT_PERMITTED);
    step = (Configure){step.base, CONFIGURE__ACTION__CREATE, KIND__QUEUE, "mine"};
    assert_status(request(CHANGE(CONFIGURE, configure, &step)), NOT_PERMITTED);
    assert_status(hold_id(id, "o", false), OK);
    assert_status(hold_id(id, "s", false), NOT_PERMITTED);
    assert_status(delete_id(id), OK);
}

TEST(a_limit_of_ones_own_stands_in_for_the_generic_and_blocks_nobody_else)
{
    add_node("n1", 16);
    set(KIND__QUEUE, "workq", "max_run=[u:PBS_GENERIC=2],[u:big=4] max_run+=[o:PBS_ALL=7]");
    submit_many(3, "");
    become("big");
    submit_many(5, "");
    become("last");
    submit_many(2, "");
    assert_int_equal(schedule_all(), 7);
    reload();
    assert_mentions(job_value(3, "comment"),
                    "user user's max_run in queue workq is 2, with 2 running");
    assert_mentions(job_value(8, "comment"),
                    "user big's max_run in queue workq is 4, with 4 running");
    assert_mentions(job_value(10, "comment"),
                    "the overall max_run in queue workq is 7, with 7 running");
    set(KIND__QUEUE, "workq", "max_run-=[o:PBS_ALL=7]");
    assert_int_equal(schedule_all(), 1);
}

TEST(a_limit_set_counts_its_queues_together)
{
    add_node("n1", 64);
    create(KIND__LIMITSET, "private",
           "max_run_res.ncpus=[g:physics=10] max_run_res.mem=[g:PBS_GENERIC=8gb]");
    add_queue("a", "limitset=private");
    add_queue("b", "limitset=private");
    become_member("x", "physics");
    submit("queue=a ncpus=6 walltime=50");
    become_member("y", "physics");

    uint64_t over = submit("queue=b ncpus=6");
    uint64_t heavy = submit("queue=b mem=7500mb");

    submit("ncpus=20");
    assert_int_equal(schedule_all(), 2);
    assert_mentions(why(over), "group physics's max_run_res.ncpus in limitset private is 10, with "
                               "6 in use, and the job needs 6 more");
    assert_mentions(why(over), "With ncpus=4 in all");
    assert_mentions(why(over), "in 00:00:50");
    assert_mentions(why(heavy), "max_run_res.mem in limitset private is 8gb");
    assert_mentions(try_submit("queue=a ncpus=11", "true").reason.text,
                    "waits until a limit is raised");
    assert_status(manage(CONFIGURE__ACTION__DELETE, KIND__LIMITSET, "private", ""), BUSY);
    set(KIND__QUEUE, "b", "limitset");
    assert_int_equal(schedule_all(), 2);
}

TEST(a_limit_on_nodes_counts_each_once_and_steers_jobs_to_those_in_use)
{
    add_node("n1", 2);
    add_node("n2", 4);
    set(KIND__SERVER, "", "max_run_res.nodect=[u:PBS_GENERIC=1]");
    submit("select=3");
    submit("");

    uint64_t third = submit("");

    assert_int_equal(schedule_all(), 2);
    assert_job(1, "exec_host", "n2/0+n2/1+n2/2");
    assert_job(2, "exec_host", "n2/0");
    assert_mentions(job_value(third, "comment"),
                    "max_run_res.nodect on the server is 1, with 1 in use");
}

TEST(too_many_jobs_are_refused_with_the_limit_and_its_numbers)
{
    add_node("n1", 2);
    set(KIND__SERVER, "", "max_queued=[o:PBS_ALL=4] queued_jobs_threshold=[u:PBS_GENERIC=2]");
    submit("");
    submit("Hold_Types=u");
    assert_refused("", STATUS__OVER_LIMIT,
                   "user user's queued_jobs_threshold on the server is 2, with 2 waiting");
    schedule_all();
    submit("");
    become("other");
    submit("");
    assert_refused("", STATUS__OVER_LIMIT,
                   "the overall max_queued on the server is 4, with 4 unfinished");
}

TEST(a_limit_that_is_written_wrong_is_refused)
{
    static const char *const wrong[] = {"max_run=4",
                                        "max_run=[u:a]",
                                        "max_run=[p:a=1]",
                                        "max_run=[o:a=1]",
                                        "max_run=[u:PBS_ALL=1]",
                                        "max_run=[u:a=x]",
                                        "max_run=[",
                                        "max_run_res.walltime=[u:a=1]",
                                        "fairshare_shares=[g:a=0]"};

    ARRAY_EACH (setting, wrong)
        assert_status(manage(CONFIGURE__ACTION__SET, KIND__SERVER, "", *setting), BAD_VALUE);
}

static void run_for(uint64_t id, int64_t seconds)
{
    schedule_all();
    assert_job(id, "job_state", "R");
    pass_seconds(seconds);
    finish(id);
}

TEST(fair_shares_favour_the_group_and_then_the_user_that_has_had_least)
{
    add_node("n1", 1);
    set(KIND__SERVER, "",
        "job_order=fairshare fairshare_half_life=1000:00:00 fairshare_shares=[g:rich=10]");
    become_member("a", "rich");
    run_for(submit(""), 500);
    become_member("c", "poor");
    run_for(submit(""), 100);

    uint64_t of_c = submit("");

    become_member("a", "rich");

    uint64_t of_a = submit("");

    become_member("b", "rich");

    uint64_t of_b = submit("");

    reload();
    assert_mentions(why(of_c), "number 3 of 3");
    run_for(of_b, 1);
    run_for(of_a, 1);
    run_for(of_c, 1);
}

TEST(old_usage_is_forgiven_and_one_pass_shares_out_what_it_starts)
{
    add_node("n1", 4);
    set(KIND__SERVER, "", "job_order=fairshare fairshare_half_life=100");
    run_for(submit("ncpus=4"), 1000);
    pass_seconds(10000);
    submit_many(4, "");
    become("other");
    submit_many(4, "");
    schedule_all();
    assert_int_equal(running(), 4);
    assert_job(3, "job_state", "R");
    assert_job(7, "job_state", "R");
}

TEST(fifo_ignores_priority_and_a_change_of_order_takes_effect_at_once)
{
    set(KIND__SERVER, "", "max_user_priority=1023");
    add_node("n1", 1);

    uint64_t older = submit("");
    uint64_t urgent = submit("Priority=9");

    assert_mentions(why(urgent), "number 1 of 2");
    set(KIND__QUEUE, "workq", "job_order=fifo");
    run_for(older, 1);
}

TEST(small_first_lets_small_jobs_pass_a_large_one_until_it_is_old)
{
    add_node("n1", 1);
    set(KIND__SERVER, "", "job_order=small_first");

    uint64_t large = submit("walltime=100:00:00");
    int passed = 0;

    for (; passed < 1000; passed++) {
        uint64_t small = submit("walltime=00:10:00");

        schedule_all();
        if (state_job(world.state, small)->shape)
            break;
        run_for(small, 600);
    }
    assert_in_range(passed, 6, 6 * 72);
    assert_job(large, "job_state", "R");
}

static void assert_charged(const char *settings, int64_t seconds, const char *expected)
{
    uint64_t id = try_submit(settings, "true").job_id;

    run_for(id, seconds);
    assert_job(id, "charged_core_seconds", expected);
}

TEST(charges_follow_the_queues_policy)
{
    add_node("n1", 16);
    add_queue("hours", "charge_policy=core_hours");
    add_queue("first", "charge_min_walltime=01:00:00 charge_rate=0.5");
    assert_charged("ncpus=4", 100, "400");
    assert_charged("queue=hours", 0, "3600");
    assert_charged("queue=hours ncpus=4", 900, "3600");
    assert_charged("queue=hours ncpus=4", 901, "7200");
    assert_charged("queue=first ncpus=4", 10, "7200");
    set(KIND__SERVER, "", "charge_rate=1.25");
    assert_charged("ncpus=2", 100, "250");
    assert_mentions(try_submit("queue=hours walltime=60", "true").reason.text,
                    "charges whole core-hours");
    submit("queue=hours walltime=3600");
}

TEST(a_job_is_charged_once_and_its_charge_outlasts_it)
{
    struct key key = key_on(SHELF_CHARGES);
    struct bytes packed;

    add_node("n1", 2);

    uint64_t id = submit("ncpus=2");

    schedule_all();
    pass_seconds(50);
    boot_node("n1", "second", 2, 8);
    run_for(id, 10);
    assert_status(end_attempt(id, 2, "n1", &(Ending)ENDING__INIT), UNKNOWN_JOB);
    pass_seconds(world.state->server->history_s);
    expire();
    reload();
    assert_int_equal(count_records(SHELF_HISTORY), 0);
    assert_int_equal(count_records(SHELF_CHARGES), 1);
    assert_true(records_next(world.state->records, &key, &packed));

    ChargeRecord *sum = WIRE_UNPACK(charge_record, packed);

    assert_int_equal(sum->jobs, 1);
    assert_int_equal(sum->charged_core_seconds, 20);
    wire_free(sum);
}

int main(void)
{
    const struct CMUnitTest policy[] = {
        STORY(a_queue_bounds_its_jobs_and_fills_in_what_they_leave_out),
        STORY(a_route_ends_at_the_first_queue_that_takes_the_job_or_gives_every_reason),
        STORY(a_queue_is_open_until_a_list_is_both_set_and_enabled),
        STORY(an_operator_runs_the_cluster_and_does_not_rule_it),
        STORY(a_limit_of_ones_own_stands_in_for_the_generic_and_blocks_nobody_else),
        STORY(a_limit_set_counts_its_queues_together),
        STORY(a_limit_on_nodes_counts_each_once_and_steers_jobs_to_those_in_use),
        STORY(too_many_jobs_are_refused_with_the_limit_and_its_numbers),
        STORY(a_limit_that_is_written_wrong_is_refused),
        STORY(fair_shares_favour_the_group_and_then_the_user_that_has_had_least),
        STORY(old_usage_is_forgiven_and_one_pass_shares_out_what_it_starts),
        STORY(fifo_ignores_priority_and_a_change_of_order_takes_effect_at_once),
        STORY(small_first_lets_small_jobs_pass_a_large_one_until_it_is_old),
        STORY(charges_follow_the_queues_policy),
        STORY(a_job_is_charged_once_and_its_charge_outlasts_it),
    };

    return cmocka_run_group_tests(policy, NULL, NULL);
}
