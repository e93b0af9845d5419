#include "unit/world.h"

#include <inttypes.h>
#include <stdio.h>

#include "model/placement/room.h"

static void add_idle_queue(const char *how)
{
    add_queue("idle", how);
    set(KIND__QUEUE, "idle", "priority=-10");
}

static uint64_t start(const char *settings)
{
    uint64_t id = submit(settings);

    schedule_all();
    assert_job(id, "job_state", "R");
    pass_seconds(1);
    return id;
}

static int64_t suspended(void)
{
    return world.state->job_counts[JOB_STATE__SUSPENDED];
}

TEST(a_suspended_job_frees_its_cpus_keeps_its_memory_and_stops_its_clock)
{
    add_node("n1", 4);
    add_idle_queue("preempt=suspend");

    uint64_t idle = start("queue=idle ncpus=4 mem=10gb walltime=100");
    uint64_t hungry = submit("mem=7gb");

    assert_int_equal(schedule_all(), 0);
    delete_id(hungry);

    uint64_t urgent = start("ncpus=2 mem=6gb");

    pass_seconds(500);
    reload();
    assert_job(idle, "job_state", "S");
    assert_job(idle, "resources_used.walltime", "00:00:01");
    assert_mentions(job_value(idle, "comment"), "Suspended for job 3.muster");
    assert_mentions(why(urgent), "It preempted 1.muster");
    assert_int_equal(state_node(world.state, "n1")->used.of[MEM], 16 * GIB);
    finish(urgent);
    assert_int_equal(schedule_all(), 1);
    assert_int_equal(state_job(world.state, idle)->end_ms, world.now_ms + 99000);
}

TEST(a_suspended_job_resumes_before_new_work_of_its_rank)
{
    set(KIND__SERVER, "", "max_user_priority=1023");
    add_node("n1", 4);
    add_idle_queue("preempt=suspend");

    uint64_t idle = start("queue=idle ncpus=4");
    uint64_t urgent = start("");
    uint64_t newcomer = submit("queue=idle Priority=100");

    assert_int_equal(schedule_all(), 0);
    assert_mentions(job_value(newcomer, "comment"), "kept for job 1.muster");
    finish(start(""));
    finish(urgent);
    assert_int_equal(schedule_all(), 1);
    assert_job(idle, "job_state", "R");
}

TEST(as_few_victims_as_will_do_and_none_in_vain)
{
    add_node("n1", 6);
    add_node("n2", 6);
    add_idle_queue("preempt=suspend");

    uint64_t five = start("queue=idle select=ncpus=5:host=n2");

    start("select=host=n2");
    for (int i = 0; i < 3; i++)
        start("queue=idle select=ncpus=2:host=n1");

    uint64_t hopeless = submit("select=2:ncpus=6");

    assert_int_equal(schedule_all(), 0);
    delete_id(hopeless);
    start("ncpus=4");
    assert_int_equal(suspended(), 1);
    assert_job(five, "job_state", "S");
    start("ncpus=2");
    assert_int_equal(suspended(), 2);
    assert_job(5, "job_state", "S"); /* the newest of three that would do */
}

TEST(a_requeued_victim_is_gone_before_the_job_is_launched_and_loses_no_attempt)
{
    add_node("n1", 2);
    add_idle_queue("preempt=requeue");

    uint64_t idle = start("queue=idle ncpus=2 mem=8gb");
    uint64_t urgent = start("mem=8gb walltime=10");

    assert_job(idle, "job_state", "E");
    reload();
    assert_mentions(job_value(urgent, "comment"), "launched when job 1.muster has ended");
    pass_seconds(5);
    finish(idle);
    assert_job(idle, "job_state", "Q");
    assert_mentions(job_value(idle, "comment"), "it was preempted by job 2.muster");
    assert_int_equal(record_of(state_job(world.state, idle))->lost_attempts, 0);
    assert_int_equal(record_of(state_job(world.state, urgent))->attempt->n_awaited, 0);
    assert_int_equal(state_job(world.state, urgent)->end_ms, world.now_ms + 10000);
}

TEST(a_job_that_may_not_run_twice_is_suspended_instead)
{
    add_node("n1", 1);
    add_idle_queue("preempt=requeue");

    uint64_t once = start("queue=idle Rerunable=n");

    start("");
    assert_job(once, "job_state", "S");
    assert_status(delete_id(once), OK);
    finish(once);
    assert_job(once, "job_state", "F");
}

TEST(only_jobs_above_a_soft_limit_are_preempted_and_only_for_those_within_theirs)
{
    add_node("n1", 4);
    set(KIND__SERVER, "", "max_run_soft=[u:PBS_GENERIC=2],[u:vip=4]");
    for (int i = 0; i < 4; i++)
        start("");
    submit("");
    assert_int_equal(schedule_all(), 0);
    become("vip");
    for (int i = 0; i < 3; i++)
        submit("");
    assert_int_equal(schedule_all(), 2);
    assert_job(2, "job_state", "R");
    assert_job(3, "job_state", "S");
    assert_job(4, "job_state", "S");
    finish(6);
    schedule_all();
    assert_job(8, "job_state", "R");
    finish(7);
    schedule_all();
    assert_job(3, "job_state", "R");
    assert_job(5, "job_state", "Q");
}

TEST(idle_jobs_fill_the_gap_before_a_top_job_and_do_not_move_it)
{
    add_node("n1", 4);
    add_idle_queue("preempt=suspend");

    uint64_t first = start("ncpus=2 walltime=100");
    uint64_t wide = submit("ncpus=4 walltime=100");
    uint64_t idle = start("queue=idle ncpus=2");
    uint64_t lengthy = submit("walltime=1000");

    assert_int_equal(schedule_all(), 0);
    assert_job(wide, "estimated.start_time", "1970-01-01 00:18:20 UTC");
    finish(first);
    schedule_all();
    assert_job(wide, "job_state", "R");
    assert_job(idle, "job_state", "S");
    assert_job(lengthy, "job_state", "Q");
}

static void submit_at_random(void)
{
    static const char *const users[] = {"a", "b", "c"};
    static const char *const queues[] = {"workq", "workq", "idle", "again"};
    char settings[128];

    become(users[random_below(COUNT(users))]);
    snprintf(settings, sizeof settings,
             "queue=%s select=%" PRId64 ":ncpus=%" PRId64 ":mem=%" PRId64 "gb%s%s",
             queues[random_below(COUNT(queues))], 1 + random_below(2), 1 + random_below(4),
             1 + random_below(7), random_below(3) ? " walltime=30" : "",
             random_below(8) ? "" : " place=excl");
    submit(settings);
}

static void end_some_jobs(void)
{
    uint64_t id = 0;

    for (const struct job *job; (job = tree_after(&world.state->jobs, &id));) {
        id = job->id;
        if (job_holds_cpus(record_of(job)) && !record_of(job)->attempt->n_awaited &&
            (job->end_ms <= world.now_ms || random_below(15) == 0))
            finish(id);
    }
}

TEST(preemption_settles_oversubscribes_nothing_and_lets_every_job_end)
{
    int64_t preempted = 0;

    add_node("n1", 4);
    add_node("n2", 8);
    add_idle_queue("preempt=suspend");
    add_queue("again", "preempt=requeue priority=-20");
    set(KIND__SERVER, "", "max_run_res_soft.ncpus=[u:PBS_GENERIC=6] max_run=[u:c=3]");
    for (int second = 0; second < 8000; second++, pass_seconds(1)) {
        if (second % 500 == 0)
            set(KIND__SERVER, "",
                (const char *[]){"backfill_depth=0", "backfill_depth=1",
                                 "backfill_depth=3"}[second / 500 % 3]);
        if (second < 6000 && random_below(4) == 0 && tree_count(&world.state->jobs) < 12)
            submit_at_random();
        end_some_jobs();
        for (int passes = 0; schedule_all() > 0; passes++)
            assert_true(passes < 4);
        preempted += suspended() > 0;

        struct room room = room_now(world.state);

        for (size_t i = 0;
             i < room.count * room.width && !world.state->job_counts[JOB_STATE__EXITING]; i++)
            assert_true(room.cells[i] >= 0);
        room_free(&room);
    }
    assert_true(preempted > 500);
    assert_int_equal(tree_count(&world.state->jobs), 0);
}

int main(void)
{
    const struct CMUnitTest preemption[] = {
        STORY(a_suspended_job_frees_its_cpus_keeps_its_memory_and_stops_its_clock),
        STORY(a_suspended_job_resumes_before_new_work_of_its_rank),
        STORY(as_few_victims_as_will_do_and_none_in_vain),
        STORY(a_requeued_victim_is_gone_before_the_job_is_launched_and_loses_no_attempt),
        STORY(a_job_that_may_not_run_twice_is_suspended_instead),
        STORY(only_jobs_above_a_soft_limit_are_preempted_and_only_for_those_within_theirs),
        STORY(idle_jobs_fill_the_gap_before_a_top_job_and_do_not_move_it),
        STORY(preemption_settles_oversubscribes_nothing_and_lets_every_job_end),
    };

    return cmocka_run_group_tests(preemption, NULL, NULL);
}
