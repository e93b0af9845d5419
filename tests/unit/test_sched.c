#include "unit/world.h"

TEST(jobs_start_by_queue_priority_then_their_own_then_age)
{
    set(KIND__SERVER, "", "max_user_priority=1023");
    add_node("n1", 1);
    assert_status(manage(CONFIGURE__ACTION__CREATE, KIND__QUEUE, "fast", "enabled=t started=t"),
                  OK);
    submit("");
    submit("walltime=5");
    submit("Priority=5");
    submit("queue=fast Priority=-5");
    submit("");
    set(KIND__QUEUE, "fast", "priority=1");
    reload();

    static const uint64_t order[] = {4, 3, 1, 2, 5};

    ARRAY_EACH (id, order) {
        assert_int_equal(schedule_all(), 1);
        assert_job(*id, "job_state", "R");
        finish(*id);
    }
}

TEST(chunks_go_where_they_fit_tightest_and_ties_go_by_name)
{
    add_node("n10", 4);
    add_node("n2", 4);
    add_node("n1", 8);

    uint64_t small = submit("select=ncpus=3");
    uint64_t mixed = submit("select=1:ncpus=1+3:ncpus=4");

    schedule_all();
    assert_job(small, "exec_host", "n2/0*3");
    assert_job(mixed, "exec_host", "n2/0+n1/0*4+n1/1*4+n10/0*4");
}

TEST(memory_counts_as_cpus_do)
{
    boot_node("n1", "first", 8, 4);
    submit("select=mem=3gb");

    uint64_t second = submit("select=mem=2gb");

    assert_int_equal(schedule_all(), 1);
    assert_mentions(job_value(second, "comment"),
                    "mem (a chunk needs 2gb, the most on one node is 1gb)");
}

TEST(a_short_job_is_backfilled_and_a_long_one_is_told_why_not)
{
    add_node("n1", 4);
    submit("ncpus=2 walltime=100");

    uint64_t wide = submit("ncpus=4 walltime=100");
    uint64_t endless = submit("");
    uint64_t lengthy = submit("walltime=101");
    uint64_t brief = submit("walltime=100");

    assert_int_equal(schedule_all(), 2);
    assert_mentions(job_value(brief, "comment"), "backfilled ahead of 2.muster");
    assert_mentions(job_value(wide, "comment"),
                    "first in line, and starts by 1970-01-01 00:18:20 UTC");
    assert_mentions(job_value(lengthy, "comment"), "would delay the reservation of 2.muster");
    assert_mentions(job_value(endless, "comment"),
                    "with a walltime under 00:01:40 it could start now");
}

TEST(a_long_job_may_take_what_the_top_job_can_spare)
{
    add_node("n1", 1);
    add_node("n2", 1);
    add_node("n3", 1);
    add_node("n4", 1);
    submit("select=2 walltime=100");
    submit("select=3 walltime=100");

    uint64_t first = submit("");
    uint64_t second = submit("");

    schedule_all();
    assert_job(first, "job_state", "R");
    assert_job(second, "job_state", "Q");
}

TEST(a_job_that_waits_for_a_dead_node_or_a_stopped_queue_blocks_nobody)
{
    add_node("n1", 2);
    add_node("n2", 8);
    silence("n2", false);
    assert_status(manage(CONFIGURE__ACTION__CREATE, KIND__QUEUE, "idle", "enabled=t"), OK);

    uint64_t large = submit("ncpus=8");
    uint64_t stopped = submit("queue=idle");
    uint64_t small = submit("ncpus=2");

    assert_int_equal(schedule_all(), 1);
    assert_job(small, "job_state", "R");
    assert_mentions(job_value(large, "comment"), "out of service: n2");
    assert_mentions(job_value(stopped, "comment"), "Queue not started");
}

TEST(why_gives_the_place_the_obstacle_the_estimate_and_a_way_out)
{
    add_node("n1", 4);
    add_node("n2", 4);
    add_node("n3", 2);
    add_node("n4", 4);
    silence("n4", false);
    submit("ncpus=4 walltime=100");
    submit("ncpus=3 walltime=200");

    uint64_t next = submit("ncpus=4 walltime=50");
    uint64_t later = submit("select=2:ncpus=4 walltime=50");

    schedule_all();
    reload();
    assert_string_equal(
        why(next), "Job 3.muster waits in queue workq. It is number 1 of 2 in line, by queue "
                   "priority and then job_order priority.\n"
                   "Insufficient amount of free resource: ncpus (a chunk needs 4, the most on one "
                   "node is 2); it is first in line, and starts by 1970-01-01 00:18:20 UTC.\n"
                   "Right now, of 4 nodes, 2 have too little ncpus free, 1 is too small in ncpus "
                   "and 1 is down or offline.\n"
                   "Its estimated start is 1970-01-01 00:18:20 UTC, in 00:01:40.\n"
                   "With ncpus=2 to a chunk it could start now.\n");
    assert_job(later, "estimated.start_time", "1970-01-01 00:20:00 UTC");
    finish(1);
    assert_string_equal(why(1), "Job 1.muster started at 1970-01-01 00:16:40 UTC on n1, chosen by "
                                "node_order pack: the tightest fit.\n"
                                "Node n2 was as good as n1, which comes first by name.\n"
                                "Node n3 had 2 of ncpus in all, and a chunk needs 4.\n"
                                "Node n4 was down.\n"
                                "It started in its turn, without backfill.\n"
                                "It ended at 1970-01-01 00:16:40 UTC with exit status 0.\n");
}

TEST(between_cycles_a_job_is_told_when_the_next_one_is)
{
    add_node("n1", 1);
    set(KIND__SERVER, "", "sched_trigger=cycle scheduler_iteration=20 backfill_interval=5");
    pass_seconds(5);

    uint64_t id = submit("");

    assert_int_equal(starts_due(world.state, world.now_ms - 1, world.now_ms), STARTS_BACKFILL);
    assert_int_equal(schedule_some(STARTS_BACKFILL), 0);
    assert_mentions(job_value(id, "comment"), "the scheduling cycle at 1970-01-01 00:17:00 UTC");
    assert_int_equal(schedule_some(STARTS_IN_ORDER), 1);
}

int main(void)
{
    const struct CMUnitTest sched[] = {
        STORY(jobs_start_by_queue_priority_then_their_own_then_age),
        STORY(chunks_go_where_they_fit_tightest_and_ties_go_by_name),
        STORY(memory_counts_as_cpus_do),
        STORY(a_short_job_is_backfilled_and_a_long_one_is_told_why_not),
        STORY(a_long_job_may_take_what_the_top_job_can_spare),
        STORY(a_job_that_waits_for_a_dead_node_or_a_stopped_queue_blocks_nobody),
        STORY(why_gives_the_place_the_obstacle_the_estimate_and_a_way_out),
        STORY(between_cycles_a_job_is_told_when_the_next_one_is),
    };

    return cmocka_run_group_tests(sched, NULL, NULL);
}
