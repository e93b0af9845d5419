#include "unit/world.h"

#include <inttypes.h>
#include <stdio.h>

#include "sched/pass.h"

TEST(jobs_start_by_queue_priority_then_their_own_then_age)
{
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

TEST(a_long_job_may_take_what_the_reservation_can_spare)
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

TEST(slices_reach_the_end_of_a_long_line)
{
    char settings[64];

    add_node("n1", 1002);
    submit("ncpus=2 walltime=10");
    submit("ncpus=1002 walltime=10");
    for (int i = 0; i < 6000; i++) {
        snprintf(settings, sizeof settings, "walltime=%d", 100 + i);
        submit(settings);
    }
    for (int i = 0; i < 1100; i++)
        submit("walltime=10");
    assert_int_equal(schedule_all(), 1001);
}

static void submit_at_random(void)
{
    char settings[128];

    snprintf(settings, sizeof settings,
             "select=%" PRId64 ":ncpus=%" PRId64 ":mem=%" PRId64 "gb%s walltime=%" PRId64,
             1 + random_below(4), 1 + random_below(4), 1 + random_below(12),
             random_below(4) ? "" : "+1:ncpus=2", 1 + random_below(60));
    try_submit(settings, "true");
}

static struct reservation current_reservation(void)
{
    struct pass pass;

    pass_begin(&pass, world.state, world.now_ms);
    pass_walk(&pass, NULL);

    struct reservation reservation = {pass.reservation.job, pass.reservation.start_ms};

    pass_end(&pass);
    return reservation;
}

static void end_some_jobs(void)
{
    uint64_t id = 0;

    for (const struct job *job; (job = tree_after(&world.state->jobs, &id));) {
        id = job->id;
        if (job_holds_resources(job->record) &&
            (job_deadline_ms(job->record, job->record->started_ms) <= world.now_ms ||
             random_below(40) == 0))
            finish(id);
    }
}

TEST(backfill_never_delays_the_reserved_job)
{
    static int64_t promised_ms[2000];
    int backfilled = 0;

    boot_node("n1", "first", 4, 16);
    boot_node("n2", "first", 8, 16);
    boot_node("n3", "first", 6, 48);
    for (int second = 0; second < 6000; second++, pass_seconds(1)) {
        end_some_jobs();
        if (random_below(4) == 0 && tree_count(&world.state->jobs) < 30)
            submit_at_random();

        struct reservation reservation = current_reservation();

        if (reservation.job && !promised_ms[reservation.job->id])
            promised_ms[reservation.job->id] = reservation.start_ms;
        schedule_all();
        TREE_EACH (const struct job, job, &world.state->jobs) {
            if (promised_ms[job->id] && job->record->state == JOB_STATE__QUEUED)
                assert_true(world.now_ms < promised_ms[job->id]);
            backfilled += job->record->backfilled_past && job->record->started_ms == world.now_ms;
        }
        TREE_EACH (const struct node, node, &world.state->nodes)
            EACH_RESOURCE (r)
                assert_true(node_room(node).of[r] >= 0);
    }
    assert_in_range(backfilled, 100, COUNT(promised_ms));
}

int main(void)
{
    const struct CMUnitTest sched[] = {
        STORY(jobs_start_by_queue_priority_then_their_own_then_age),
        STORY(chunks_go_where_they_fit_tightest_and_ties_go_by_name),
        STORY(memory_counts_as_cpus_do),
        STORY(a_short_job_is_backfilled_and_a_long_one_is_told_why_not),
        STORY(a_long_job_may_take_what_the_reservation_can_spare),
        STORY(a_job_that_waits_for_a_dead_node_or_a_stopped_queue_blocks_nobody),
        STORY(slices_reach_the_end_of_a_long_line),
        STORY(backfill_never_delays_the_reserved_job),
    };

    return cmocka_run_group_tests(sched, NULL, NULL);
}
