#include "unit/world.h"

#include <inttypes.h>
#include <stdio.h>

#include "sched/pass.h"

enum {
    MOST_JOBS = 4000
};

TEST(in_strict_order_nothing_overtakes)
{
    add_node("n1", 4);
    set(KIND__SERVER, "", "backfill_depth=0");
    submit("ncpus=2 walltime=100");
    submit("ncpus=4 walltime=100");

    uint64_t brief = submit("walltime=1");

    assert_int_equal(schedule_all(), 1);
    assert_mentions(job_value(brief, "comment"), "Job 2.muster is ahead of it");
    assert_job(brief, "estimated.start_time", "1970-01-01 00:18:20 UTC");
}

TEST(a_deeper_backfill_protects_the_second_job_too)
{
    add_node("n1", 4);
    submit("ncpus=3 walltime=100");
    submit("ncpus=2 walltime=100");
    submit("ncpus=4 walltime=100");

    uint64_t lengthy = submit("walltime=201");

    set(KIND__SERVER, "", "backfill_depth=2");
    assert_int_equal(schedule_all(), 1);
    assert_mentions(job_value(lengthy, "comment"), "would delay the reservation of 3.muster");
    assert_mentions(job_value(lengthy, "comment"), "with a walltime under 00:03:20");
    set(KIND__SERVER, "", "backfill_depth=1");
    assert_int_equal(schedule_all(), 1);
}

TEST(backfill_order_shortest_gives_the_gap_to_the_shortest)
{
    add_node("n1", 2);
    set(KIND__SERVER, "", "backfill_order=shortest");
    submit("walltime=100");
    submit("ncpus=2 walltime=100");
    submit("walltime=90");

    uint64_t shortest = submit("walltime=10");

    assert_int_equal(schedule_all(), 2);
    assert_job(shortest, "job_state", "R");
}

TEST(licences_are_kept_for_a_top_job_as_cpus_are)
{
    add_node("n1", 8);
    create(KIND__RESOURCE, "seat", "type=long flag=q");
    set(KIND__SERVER, "", "resources_available.seat=2");
    submit("seat=1 walltime=100");
    submit("seat=2 walltime=100");

    uint64_t greedy = submit("seat=1 walltime=101");

    submit("walltime=101");
    assert_int_equal(schedule_all(), 2);
    assert_mentions(job_value(greedy, "comment"), "would delay the reservation of 2.muster");
}

TEST(a_stream_of_jobs_without_walltime_cannot_starve_a_wide_one)
{
    add_node("n1", 4);
    submit("");
    submit("");

    uint64_t wide = submit("ncpus=3");

    for (int i = 0; i < 5; i++) {
        submit("");
        schedule_all();
    }
    assert_int_equal(world.state->job_counts[JOB_STATE__RUNNING], 3);
    finish(1);
    assert_int_equal(schedule_all(), 0);
    finish(2);
    schedule_all();
    assert_job(wide, "job_state", "R");
}

TEST(backfill_does_not_use_up_the_limit_of_the_top_job)
{
    add_node("n1", 8);
    set(KIND__SERVER, "", "max_run_res.ncpus=[g:lab=6]");
    submit("ncpus=4 walltime=100");
    become_member("a", "lab");
    submit("ncpus=6 walltime=100");

    uint64_t small = submit("ncpus=2 walltime=500");

    assert_int_equal(schedule_all(), 1);
    assert_mentions(job_value(small, "comment"), "counting the jobs ahead of it");
}

/* More shapes than one slice can look at stand between the top job and the jobs that fit. */
static void check_slices(const char *policy)
{
    char settings[64];

    add_node("n1", 1002);
    set(KIND__SERVER, "", policy);
    submit("ncpus=2 walltime=10000");
    schedule_all();
    add_queue("first", "priority=1");
    submit("queue=first ncpus=1002 walltime=10");
    submit("queue=first ncpus=1002 walltime=10");
    for (int i = 0; i < 9000; i++) {
        become(i % 2 ? "user" : "other");
        snprintf(settings, sizeof settings, "ncpus=1001 walltime=%d", 1 + i);
        submit(settings);
    }
    for (int i = 0; i < 1100; i++)
        submit("walltime=9999");
    assert_int_equal(schedule_all(), 1000);
}

TEST(slices_reach_the_end_of_a_long_line)
{
    check_slices("job_order=priority");
}

TEST(slices_reach_the_end_of_every_lane)
{
    check_slices("job_order=fairshare backfill_depth=2");
}

TEST(slices_reach_the_longest_job)
{
    check_slices("backfill_order=shortest");
}

static void submit_at_random(void)
{
    static const char *const extras[] = {"",
                                         "",
                                         "",
                                         "+1:ncpus=2",
                                         ":ngpus=1",
                                         " seat=1",
                                         " seat=2",
                                         " place=scatter",
                                         " place=excl",
                                         " place=pack"};
    char settings[128];

    snprintf(settings, sizeof settings,
             "select=%" PRId64 ":ncpus=%" PRId64 ":mem=%" PRId64 "gb%s walltime=%" PRId64,
             1 + random_below(3), 1 + random_below(4), 1 + random_below(12),
             extras[random_below(COUNT(extras))], 1 + random_below(60));
    if (random_below(15) == 0)
        snprintf(settings, sizeof settings, "%s=1-3 walltime=%" PRId64,
                 random_below(2) ? "cores" : "sockets", 1 + random_below(60));
    try_submit(settings, "true");
}

static void end_some_jobs(void)
{
    uint64_t id = 0;

    for (const struct job *job; (job = tree_after(&world.state->jobs, &id));) {
        id = job->id;
        if (job_holds_resources(record_of(job)) &&
            (job->end_ms <= world.now_ms || random_below(40) == 0))
            finish(id);
    }
}

/* When each top job is to start; 0 for the other jobs. */
static void note_top_jobs(int64_t *start_ms)
{
    struct pass pass;

    memset(start_ms, 0, MOST_JOBS * sizeof *start_ms);
    pass_begin(&pass, world.state, world.now_ms, STARTS_ALL);
    pass_plan_top_jobs(&pass, INT64_MAX);
    for (size_t i = 0; i < pass.top_jobs.count; i++)
        start_ms[pass.top_jobs.all[i].job->id] = pass.top_jobs.all[i].start_ms;
    pass_end(&pass);
}

static void assert_nothing_is_oversubscribed(void)
{
    struct room room = room_now(world.state);

    for (size_t i = 0; i < room.count * room.width; i++)
        assert_true(room.cells[i] >= 0);
    ARRAY_EACH (amount, room.cluster.of)
        assert_true(*amount >= 0);
    room_free(&room);
}

/* No pass delays any top job. And the first queued job, which nothing can pass here, really starts
 * by the time that was first planned for it. */
static void check_promises(const char *policy)
{
    static int64_t before_ms[MOST_JOBS], after_ms[MOST_JOBS], promised_ms[MOST_JOBS];
    int backfilled = 0;

    memset(promised_ms, 0, sizeof promised_ms);
    boot_node("n1", "first", 4, 16);
    boot_node("n2", "first", 8, 16);
    boot_node("n3", "first", 6, 48);
    boot_node("n4", "first", 4, 16);
    create(KIND__RESOURCE, "seat", "type=long flag=q");
    set(KIND__NODE, "n4", "resources_available.ngpus=2");
    set(KIND__SERVER, "", "resources_available.seat=3");
    set(KIND__SERVER, "", policy);
    for (int second = 0; second < 6000; second++, pass_seconds(1)) {
        end_some_jobs();
        if (random_below(3) == 0 && tree_count(&world.state->jobs) < 30)
            submit_at_random();
        note_top_jobs(before_ms);
        schedule_all();
        note_top_jobs(after_ms);
        assert_nothing_is_oversubscribed();

        bool is_first = true;

        TREE_EACH (const struct job, job, &world.state->jobs) {
            backfilled += !job->shape && record_of(job)->attempt->choice->backfilled_past &&
                          record_of(job)->attempt->started_ms == world.now_ms;
            if (!job->shape)
                continue;
            if (before_ms[job->id])
                assert_in_range(after_ms[job->id], world.now_ms, before_ms[job->id]);
            if (is_first && !promised_ms[job->id])
                promised_ms[job->id] = after_ms[job->id];
            assert_true(!is_first || world.now_ms < promised_ms[job->id]);
            is_first = false;
        }
    }
    assert_in_range(backfilled, 200, MOST_JOBS);
}

TEST(backfill_never_delays_the_top_job)
{
    check_promises("backfill_depth=1");
}

TEST(backfill_never_delays_any_of_several_top_jobs)
{
    check_promises("backfill_depth=4 node_order=spread");
}

/* Each of them fits now, and only planning the wide job again shows that it would be delayed. */
TEST(a_walk_ends_soon_when_each_of_many_like_jobs_is_costly_to_turn_down)
{
    struct bookmark bookmark = {0};
    int slices = 0;
    char name[16];

    for (int i = 0; i < 1000; i++) {
        snprintf(name, sizeof name, "n%d", i);
        boot_node(name, "first", 2, 16);
        submit("walltime=100 mem=2gb");
    }
    boot_node("small", "first", 2, 1);
    set(KIND__SERVER, "", "node_order=spread");
    assert_int_equal(schedule_all(), 1000);
    submit("select=1000:ncpus=2:mem=2gb walltime=100");
    for (int i = 0; i < 500; i++) {
        snprintf(name, sizeof name, "user%d", i);
        become(name);
        submit("walltime=1000 mem=2gb");
    }
    for (bool is_unfinished = true; is_unfinished; slices++) {
        struct decisions decisions = schedule(world.state, world.now_ms, STARTS_ALL, &bookmark);

        assert_int_equal(decisions.count, 0);
        is_unfinished = decisions.unfinished;
        decisions_free(&decisions);
    }
    assert_in_range(slices, 1, 2);
}

TEST(backfill_by_length_never_delays_a_top_job)
{
    check_promises("backfill_depth=2 backfill_order=shortest node_order=largest");
}

int main(void)
{
    const struct CMUnitTest backfill[] = {
        STORY(in_strict_order_nothing_overtakes),
        STORY(a_deeper_backfill_protects_the_second_job_too),
        STORY(backfill_order_shortest_gives_the_gap_to_the_shortest),
        STORY(licences_are_kept_for_a_top_job_as_cpus_are),
        STORY(a_stream_of_jobs_without_walltime_cannot_starve_a_wide_one),
        STORY(backfill_does_not_use_up_the_limit_of_the_top_job),
        STORY(slices_reach_the_end_of_a_long_line),
        STORY(slices_reach_the_end_of_every_lane),
        STORY(slices_reach_the_longest_job),
        STORY(a_walk_ends_soon_when_each_of_many_like_jobs_is_costly_to_turn_down),
        STORY(backfill_never_delays_the_top_job),
        STORY(backfill_never_delays_any_of_several_top_jobs),
        STORY(backfill_by_length_never_delays_a_top_job),
    };

    return cmocka_run_group_tests(backfill, NULL, NULL);
}
