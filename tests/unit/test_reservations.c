#include "unit/world.h"

#include <inttypes.h>
#include <stdio.h>

#include "model/cluster/maintenance.h"
#include "model/reservations/reservation.h"
#include "model/state/job_state.h"

/* The world begins at second 1000. */
static uint64_t start(const char *settings)
{
    uint64_t id = submit(settings);

    schedule_all();
    assert_job(id, "job_state", "R");
    return id;
}

static void pass_to(int64_t second)
{
    world.now_ms = 1000 * second;
    expire();
}

static const ReservationRecord *reservation(const char *name)
{
    return ((const struct reservation *)must(tree_find(&world.state->reservations, &name)))->record;
}

static const char *refusal_of(const char *settings)
{
    static struct outcome outcome;

    outcome = manage(CONFIGURE__ACTION__CREATE, KIND__RESERVATION, "tried", settings);
    assert_int_not_equal(outcome.status, STATUS__OK);
    return outcome.reason.text;
}

TEST(short_jobs_run_up_to_a_window_and_a_long_one_waits_for_its_end)
{
    add_node("n1", 4);
    create(KIND__RESERVATION, "outage", "start=2000 duration=500 nodes=ALL maintenance=true");

    uint64_t waiting = submit("walltime=1001"), brief = start("walltime=1000");
    uint64_t shrunk = start("walltime=5000 min_walltime=600");

    reload();
    assert_job(waiting, "job_state", "Q");
    assert_job(shrunk, "Resource_List.walltime", "00:16:39");
    assert_mentions(why(waiting), "would run into reservation outage");
    assert_mentions(why(waiting), "With a walltime of 00:16:39 it could start now");
    assert_mentions(why(waiting), "Its estimated start is 1970-01-01 00:41:40");
    become("manager");
    assert_mentions(alter(brief, "walltime=1001").reason.text, "would run into reservation outage");
    assert_status(rerun_id(shrunk), OK);
    finish(shrunk);
    assert_job(shrunk, "Resource_List.walltime", "01:23:20");
    assert_int_equal(next_pass_ms(world.state, 1999000), 2000000);
    finish(brief);
    pass_to(2500);
    assert_int_equal(schedule_all(), 2);
    assert_int_equal(tree_count(&world.state->reservations), 0);
}

TEST(its_own_jobs_keep_to_its_cpus_and_its_window)
{
    add_node("n1", 8);
    create(KIND__RESERVATION, "course", "start=1100 duration=900 ncpus=4 users=user");

    uint64_t first = submit("reservation=course ncpus=3"),
             second = submit("queue=course ncpus=2 walltime=60");

    assert_int_equal(schedule_all(), 0);
    assert_mentions(why(first), "Its reservation, course, starts at");
    pass_to(1100);
    assert_int_equal(schedule_all(), 1);
    assert_job(first, "Resource_List.walltime", "00:15:00");
    become("other");
    assert_refused("reservation=course", STATUS__NOT_PERMITTED, "is not for this job of other");
    start("ncpus=4");
    submit("");
    assert_int_equal(schedule_all(), 0);
    assert_status(manage(CONFIGURE__ACTION__DELETE, KIND__RESERVATION, "course", ""), BUSY);
    pass_to(1400);
    reload();
    assert_int_equal(
        reservation_use_by(world.state, tree_first(&world.state->reservations), world.now_ms)
            .unused_core_s,
        300);
    pass_to(2000);
    finish(first);
    create(KIND__RESERVATION, "course", "duration=900 ncpus=4 users=somebody");
    assert_mentions(why(second), "is over or has been deleted");
}

TEST(licences_are_kept_for_those_in_it)
{
    add_node("n1", 8);
    create(KIND__RESOURCE, "matlab", "type=long flag=q");
    set(KIND__SERVER, "", "resources_available.matlab=3");
    create(KIND__RESERVATION, "seats", "licences.matlab=2 groups=user");
    assert_mentions(refusal_of("licences.matlab=2"), "reservation seats");
    start("matlab=1");
    submit("matlab=1");
    start("matlab=2 reservation=seats");
    assert_int_equal(world.state->job_counts[JOB_STATE__QUEUED], 1);
}

TEST(a_refusal_names_what_is_in_the_way_and_a_time_that_would_do)
{
    add_node("n1", 1);
    add_node("n2", 1);
    start("walltime=500");
    start("walltime=800");
    create(KIND__RESERVATION, "other", "start=1800 duration=100 nodes=n[1-2]");
    assert_string_equal(refusal_of("duration=60 node_count=1"),
                        "in its way: job 1.muster, job 2.muster; the earliest start that would do "
                        "is 1970-01-01 00:25:00 UTC");
    assert_mentions(refusal_of("duration=60 nodes=n2"),
                    "job 2.muster; the earliest start that would do is 1970-01-01 00:31:40");
    assert_mentions(refusal_of("duration=60 node_count=3"), "too few");
    assert_mentions(refusal_of("duration=86401 repeats=mo,tu nodes=n1"), "repeats after 24:00:00");
    assert_mentions(refusal_of("duration=60 repeats=mo,frob nodes=n1"), "is not hourly");
    create(KIND__RESERVATION, "anyway", "duration=60 nodes=n2 ignore_jobs=true");
}

TEST(a_node_that_fails_is_replaced_unless_it_was_named)
{
    add_node("n1", 1);
    add_node("n2", 1);
    add_node("n3", 1);
    create(KIND__RESERVATION, "counted", "node_count=1");
    create(KIND__RESERVATION, "named", "nodes=n2");
    silence("n1", false);
    silence("n2", false);
    expire();
    reload();
    assert_string_equal(reservation("counted")->held_nodes, "n3");
    assert_string_equal(reservation("named")->held_nodes, "n2");
}

TEST(a_daily_window_keeps_its_hour_when_the_clocks_change)
{
    Calendar calendar = CALENDAR__INIT;

    calendar.offsets_s = (int64_t[]){3600, 7200, 3600};
    calendar.changes_ms = (int64_t[]){2 * DAY_MS + HOUR_MS, 4 * DAY_MS + HOUR_MS};
    calendar.n_offsets_s = 1 + (calendar.n_changes_ms = 2);
    assert_status(apply(COMMAND(CALENDAR, calendar, &calendar)), OK);
    add_node("n1", 1);
    create(KIND__RESERVATION, "lab", "start=28800 duration=3600 repeats=daily nodes=n1");
    for (int64_t day = 0; day < 6; day++) {
        assert_int_equal(reservation("lab")->start_ms,
                         day * DAY_MS + (day == 2 || day == 3 ? 7 : 8) * HOUR_MS);
        pass_to(reservation("lab")->start_ms / 1000 + 3600);
        reload();
    }

    uint64_t endless = submit("walltime=30:00:00");

    start("walltime=22:00:00");
    assert_job(endless, "job_state", "Q");
}

static void check_nothing_runs_into(const struct reservation *each)
{
    struct held_nodes held = held_nodes_of(world.state, each);

    for (size_t i = 0; i < held.count; i++) {
        int64_t ncpus = cpus_held_on(&held.all[i]);

        TREE_EACH (const struct node_job, there, &held.all[i].node->allocations) {
            const struct job *job = there->job;

            if (record_of(job)->state == JOB_STATE__RUNNING &&
                job->end_ms > each->record->start_ms &&
                record_of(job)->reservation_number != each->record->number)
                EACH_PIECE (piece, &job->fit)
                    ncpus += piece->node == there->node ? piece->count * piece->ncpus : 0;
        }
        assert_in_range(ncpus, 0, held.all[i].node->capacity.of[NCPUS]);
    }
}

static void do_something_random(int round)
{
    static const char *const extras[] = {"nice=0", "min_walltime=5", "queue=idle"};
    static const char *const sizes[] = {"node_count=1", "ncpus=3", "nodes=n[2-3]"};
    const struct job *first = tree_first(&world.state->holding);
    int64_t lot = random_below(10), extra = random_below(COUNT(extras));
    char name[16], settings[128];

    snprintf(name, sizeof name, "r%d", round);
    if (lot == 0) {
        snprintf(settings, sizeof settings, "start=%" PRId64 " duration=%" PRId64 " %s",
                 world.now_ms / 1000 + random_below(200), 10 + random_below(60),
                 sizes[random_below(COUNT(sizes))]);
        manage(CONFIGURE__ACTION__CREATE, KIND__RESERVATION, name, settings);
    } else if (lot < 3 && first) {
        snprintf(settings, sizeof settings, "walltime=%" PRId64,
                 record_of(first)->walltime_s + random_below(40));
        become("manager");
        alter(first->id, settings);
    } else if (world.state->job_counts[JOB_STATE__QUEUED] < 10) {
        snprintf(settings, sizeof settings,
                 "select=%" PRId64 ":ncpus=%" PRId64 ":mem=1mb walltime=%" PRId64 " %s",
                 1 + random_below(2), 1 + random_below(4), 10 + random_below(90), extras[extra]);
        submit(settings);
    }
}

TEST(nothing_runs_into_a_reservation_however_it_is_extended_shrunk_or_resumed)
{
    int64_t suspensions = 0, windows = 0;

    add_node("n1", 4);
    add_node("n2", 4);
    add_node("n3", 4);
    add_queue("idle", "preempt=suspend priority=-1");
    for (int round = 0; round < 3000; round++) {
        do_something_random(round);
        pass_to(world.now_ms / 1000 + random_below(12));
        for (const struct job *job;
             (job = tree_first(&world.state->holding)) && job->end_ms <= world.now_ms;)
            finish(job->id);
        schedule_all();
        suspensions += world.state->job_counts[JOB_STATE__SUSPENDED];
        TREE_EACH (const struct reservation, each, &world.state->reservations) {
            check_nothing_runs_into(each);
            windows++;
        }
    }
    assert_true(suspensions > 100 && windows > 1000);
}

static const char *phase_of(const char *name)
{
    const NodeTurn *turn = state_node(world.state, name)->record->turn;

    return turn ? phase_name(turn->phase) : "";
}

static void report(const char *name, const char *boot, const char *failure)
{
    const NodeRecord *node = state_node(world.state, name)->record;
    RegisterNode registration = REGISTER_NODE__INIT;
    AgentRecord agent = AGENT_RECORD__INIT;
    Machine machine = *node->machine;

    machine.boot = lend(boot);
    agent.order_done = node->turn ? node->turn->order : 0;
    agent.order_failure = lend(failure);
    registration.node = lend(name);
    registration.machine = &machine;
    registration.agent = &agent;
    assert_status(apply(COMMAND(REGISTER_NODE, register_node, &registration)), OK);
    expire();
}

TEST(a_maintenance_takes_the_node_that_is_free_soonest_and_stops_at_a_failure)
{
    EACH_ITEM (name, "n1,n2,n3") {
        add_node(name.text, 2);
        report(name.text, "first", "");
    }

    uint64_t last = start("ncpus=2 walltime=900"), second = start("ncpus=2 walltime=500");
    uint64_t first = start("walltime=100");

    create(KIND__MAINTENANCE, "m", "nodes=ALL at_most=1 reboot=true");
    expire();
    assert_string_equal(phase_of("n3"), "draining");

    uint64_t longer = submit("walltime=101"), filler = start("walltime=100");

    finish(filler);
    assert_mentions(why(longer), "draining for maintenance");
    delete_id(longer);
    finish(first);
    expire();
    reload();
    assert_string_equal(phase_of("n3"), "patching");
    assert_string_equal(phase_of("n2"), "waiting");
    report("n3", "first", "");
    assert_string_equal(phase_of("n3"), "rebooting");
    report("n3", "second", "");
    assert_true(state_node(world.state, "n3")->in_service);
    finish(second);
    expire();
    report("n2", "first", "no such package");
    assert_string_equal(state_node(world.state, "n2")->record->comment, "m: no such package");
    finish(last);
    expire();
    assert_string_equal(phase_of("n1"), "waiting");
    set(KIND__MAINTENANCE, "m", "max_failures=2");
    expire();
    pass_to(1000 + 3600);
    assert_mentions(state_node(world.state, "n1")->record->comment, "has not ended in time");
}

int main(void)
{
    const struct CMUnitTest reservations[] = {
        STORY(short_jobs_run_up_to_a_window_and_a_long_one_waits_for_its_end),
        STORY(its_own_jobs_keep_to_its_cpus_and_its_window),
        STORY(licences_are_kept_for_those_in_it),
        STORY(a_refusal_names_what_is_in_the_way_and_a_time_that_would_do),
        STORY(a_node_that_fails_is_replaced_unless_it_was_named),
        STORY(a_daily_window_keeps_its_hour_when_the_clocks_change),
        STORY(nothing_runs_into_a_reservation_however_it_is_extended_shrunk_or_resumed),
        STORY(a_maintenance_takes_the_node_that_is_free_soonest_and_stops_at_a_failure),
    };

    return cmocka_run_group_tests(reservations, NULL, NULL);
}
