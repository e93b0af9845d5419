#include "unit/world.h"

#include <stdio.h>

/* Two spines of two leaves of three nodes. */
static void add_tree(void)
{
    char name[16], path[32];

    for (int i = 0; i < 12; i++) {
        snprintf(name, sizeof name, "n%d", i + 1);
        snprintf(path, sizeof path, "switch=s%d/l%d", i / 6 + 1, i / 3 + 1);
        add_node(name, 1);
        set(KIND__NODE, name, path);
    }
}

static uint64_t start(const char *settings)
{
    uint64_t id = submit(settings);

    schedule_all();
    assert_job(id, "job_state", "R");
    return id;
}

TEST(a_job_gets_the_lowest_switch_and_a_small_one_the_broken_leaf)
{
    add_tree();
    start("select=host=n2+host=n4+host=n5");
    assert_job(start("select=1"), "exec_host", "n6/0");

    uint64_t wide = start("select=4");

    assert_job(wide, "exec_host", "n7/0+n8/0+n9/0+n10/0");
    assert_mentions(why(wide), "under 2 switches of the lowest level, at s2.");
    finish(wide);
    assert_job(start("tasks.nodes=3"), "exec_host", "n7/0+n8/0+n9/0");
    assert_job(start("select=2"), "exec_host", "n1/0+n3/0");
    assert_status(manage(CONFIGURE__ACTION__SET, KIND__NODE, "n1", "switch=a//b"), BAD_VALUE);
}

TEST(closeness_does_not_take_the_nodes_that_are_kept_for_others)
{
    add_tree();
    start("select=host=n1+host=n4+host=n7");
    set(KIND__NODE, "n12", "resources_available.ngpus=1");
    assert_job(start("select=3"), "exec_host", "n2/0+n3/0+n5/0");
}

TEST(a_job_waits_for_its_switches_as_long_as_it_has_said)
{
    add_tree();

    uint64_t scattered = start("select=host=n1+host=n4+host=n7+host=n10 walltime=1000");
    uint64_t patient = submit("select=3 place=group=switch walltime=10");
    uint64_t hasty = submit("select=3 switches=1 switch_wait=60 walltime=10");

    assert_int_equal(schedule_all(), 0);
    assert_mentions(why(patient), "under more than the 1 switch that it waits for.");
    assert_mentions(why(patient), "Its estimated start is 1970-01-01 00:33:20");
    pass_seconds(60);
    assert_int_equal(schedule_all(), 1);
    finish(hasty);
    finish(scattered);
    assert_int_equal(schedule_all(), 1);
    finish(patient);
    assert_mentions(why(start("select=5 place=group=switch")), "under 2 switches");
}

static const int64_t *sockets_of(uint64_t id)
{
    return record_of(state_job(world.state, id))->attempt->shares[0]->socket_cpus;
}

TEST(a_socket_is_a_whole_one)
{
    add_node("n1", 8);

    uint64_t first = start("ncpus=3"), second = start("ncpus=2"), third = start("ncpus=1");

    assert_memory_equal(sockets_of(second), ((int64_t[]){0, 2}), 2 * sizeof(int64_t));
    assert_memory_equal(sockets_of(third), ((int64_t[]){1, 0}), 2 * sizeof(int64_t));
    finish(first);
    reload();

    uint64_t whole = submit("sockets=1");

    assert_int_equal(schedule_all(), 0);
    finish(second);
    assert_int_equal(schedule_all(), 1);
    assert_memory_equal(sockets_of(whole), ((int64_t[]){0, 4}), 2 * sizeof(int64_t));
}

TEST(cpus_lie_next_to_their_gpus)
{
    RegisterNode registration = REGISTER_NODE__INIT;
    AgentRecord agent = AGENT_RECORD__INIT;
    Machine machine = MACHINE__INIT;

    machine.boot = registration.node = "n1";
    machine.ncpus = 8;
    machine.ngpus = machine.sockets = 2;
    machine.mem_bytes = 8 * GIB;
    agent.socket_gpus = (int64_t[]){1, 1};
    agent.n_socket_gpus = 2;
    registration.machine = &machine;
    registration.agent = &agent;
    assert_status(apply(COMMAND(REGISTER_NODE, register_node, &registration)), OK);
    start("ncpus=1 ngpus=1");

    uint64_t second = start("ncpus=2 ngpus=1");

    assert_memory_equal(sockets_of(second), ((int64_t[]){0, 2}), 2 * sizeof(int64_t));
}

int main(void)
{
    const struct CMUnitTest topology[] = {
        STORY(a_job_gets_the_lowest_switch_and_a_small_one_the_broken_leaf),
        STORY(closeness_does_not_take_the_nodes_that_are_kept_for_others),
        STORY(a_job_waits_for_its_switches_as_long_as_it_has_said),
        STORY(a_socket_is_a_whole_one),
        STORY(cpus_lie_next_to_their_gpus),
    };

    return cmocka_run_group_tests(topology, NULL, NULL);
}
