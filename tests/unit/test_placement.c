#include "unit/world.h"

static void assert_runs_on(const char *settings, const char *exec_host)
{
    uint64_t id = submit(settings);

    schedule_all();
    assert_job(id, "exec_host", exec_host);
    assert_status(delete_id(id), OK);
    if (*exec_host)
        finish(id);
}

static void add_nodes(int64_t count, int64_t ncpus)
{
    for (int64_t i = 1; i <= count; i++) {
        char *name = format_string("n%d", (int)i);

        add_node(name, ncpus);
        free(name);
    }
}

TEST(each_way_to_ask_comes_to_the_same_chunks)
{
    static const char *const cases[][3] = {
        {"select=2:ncpus=4:mem=8GB:ngpus=1:mpiprocs=4+1:ncpus=1:mem=64gb",
         "2:ncpus=4:mem=8gb:ngpus=1:mpiprocs=4+1:ncpus=1:mem=64gb", "free"},
        {"select=mem=4096:OMPTHREADS=2 place=PACK:excl", "1:ncpus=1:mem=4kb:ompthreads=2",
         "pack:excl"},
        {"nodes=2:ppn=4", "2:ncpus=4:mem=1000mb:mpiprocs=4", "scatter"},
        {"nodes=2:ppn=4:gpus=1 mem=6gb place=free", "2:ncpus=4:mem=3gb:ngpus=1:mpiprocs=4", "free"},
        {"nodes=n1:ppn=2+1", "1:ncpus=2:mem=1000mb:host=n1:mpiprocs=2+1:ncpus=1:mem=1000mb",
         "scatter"},
        {"ncpus=2 ngpus=1 host=n2", "1:ncpus=2:mem=1000mb:ngpus=1:host=n2", "free"},
    };

    ARRAY_EACH (each, cases) {
        uint64_t id = submit((*each)[0]);

        assert_job(id, "Resource_List.select", (*each)[1]);
        assert_job(id, "Resource_List.place", (*each)[2]);
    }
    assert_job(1, "Resource_List.ngpus", "2");
    assert_job(1, "Resource_List.mem", "80gb");
}

TEST(requests_that_contradict_themselves_are_refused)
{
    assert_refused("select=1 nodes=1", STATUS__BAD_VALUE, "select and nodes both");
    assert_refused("cores=2 ncpus=2", STATUS__BAD_VALUE, "ncpus follows from cores");
    assert_refused("cores=4-2", STATUS__BAD_VALUE, "write MIN or MIN-MAX");
    assert_refused("place=pack:scatter", STATUS__BAD_VALUE, "one of free, pack and scatter");
    assert_refused("select=1:walltime=5", STATUS__BAD_VALUE, "put ',' before it");
    assert_refused("nodes=1:bigmem", STATUS__UNKNOWN_RESOURCE, "bigmem");
}

TEST(node_order_picks_the_node_and_priority_comes_first)
{
    add_node("n10", 8);
    add_node("n9", 4);
    add_node("n2", 6);
    submit("select=ncpus=3:host=n2");
    submit("select=ncpus=1:host=n10");
    schedule_all();
    assert_runs_on("", "n2/0");
    set(KIND__SERVER, "", "node_order=spread");
    assert_runs_on("", "n9/0");
    assert_runs_on("select=3", "n9/0+n9/1+n10/0");
    set(KIND__SERVER, "", "node_order=name");
    assert_runs_on("ncpus=4", "n9/0*4");
    set(KIND__QUEUE, "workq", "node_order=largest");
    assert_runs_on("", "n10/0");
    set(KIND__NODE, "n9", "priority=1");
    assert_runs_on("", "n9/0");
}

TEST(nodes_of_one_make_go_by_name_whenever_they_joined)
{
    static const char *const orders[] = {"node_order=pack", "node_order=spread", "node_order=name",
                                         "node_order=largest"};

    add_node("n10", 4);
    add_node("n2", 4);
    add_node("n11", 4);
    set(KIND__NODE, "n10", "resources_available.mem=16380mb");
    set(KIND__NODE, "n11", "resources_available.mem=16390mb");
    ARRAY_EACH (order, orders) {
        set(KIND__SERVER, "", *order);
        assert_runs_on("", "n2/0");
    }
}

TEST(small_jobs_keep_off_special_nodes_while_plain_ones_fit)
{
    add_node("gpu", 2);
    boot_node("huge", "first", 2, 512);
    add_node("plain", 4);
    set(KIND__NODE, "gpu", "resources_available.ngpus=2");
    assert_runs_on("ngpus=1", "gpu/0");
    assert_runs_on("mem=100gb", "huge/0");

    uint64_t first = submit("ncpus=2");

    submit("ncpus=2");
    schedule_all();
    assert_mentions(why(first), "on plain, chosen by node_order pack");
    assert_mentions(why(first), "Node huge has big memory");
    assert_mentions(why(first), "Node gpu has GPUs");
    assert_runs_on("ncpus=2", "huge/0*2");
}

TEST(place_packs_scatters_and_keeps_others_away)
{
    add_nodes(3, 4);
    submit("select=ncpus=3");
    assert_runs_on("select=2", "n1/0+n2/0");
    assert_runs_on("select=1+1:ncpus=2 place=pack", "n2/0+n2/1*2");
    assert_runs_on("select=2+1 place=scatter", "n1/0+n2/0+n3/0");
    assert_refused("select=4 place=scatter", STATUS__TOO_LARGE, "one to a node");
    assert_refused("select=5 place=pack", STATUS__TOO_LARGE, "the packed job needs 5");

    uint64_t alone = submit("select=1+1 place=excl");

    schedule_all();
    reload();
    assert_job(alone, "exec_host", "n2/0+n2/1");
    assert_runs_on("host=n2", "");
    assert_runs_on("ncpus=2", "n3/0*2");
}

TEST(whole_units_start_at_the_least_and_take_the_most)
{
    add_nodes(6, 8);
    assert_runs_on("sockets=10",
                   "n1/0*4+n1/1*4+n2/0*4+n2/1*4+n3/0*4+n3/1*4+n4/0*4+n4/1*4+n5/0*4+n5/1*4");
    assert_refused("sockets=13", STATUS__TOO_LARGE, "room for 12");

    uint64_t blocker = submit("select=5:ncpus=5");
    uint64_t hosts = submit("hosts=2-4");

    schedule_all();
    assert_mentions(job_value(hosts, "comment"),
                    "hosts (the job needs 2, and the nodes have room for 1)");
    finish(blocker);

    uint64_t cores = submit("cores=4-100");

    schedule_all();
    assert_job(hosts, "exec_host", "n1/0*8+n2/0*8+n3/0*8+n4/0*8");
    assert_job(cores, "Resource_List.ncpus", "16");
    assert_job(cores, "Resource_List.cores", "4-100");
}

TEST(a_range_grows_only_as_far_as_limits_and_top_jobs_let_it)
{
    add_node("n1", 16);
    set(KIND__QUEUE, "workq", "resources_max.ncpus=12");
    submit("cores=2-16 walltime=10");
    schedule_all();
    assert_job(1, "Resource_List.ncpus", "12");
    finish(1);
    submit("ncpus=8 walltime=10");
    submit("ncpus=11 walltime=10");

    uint64_t lengthy = submit("cores=2-16 walltime=100");

    schedule_all();
    assert_job(lengthy, "Resource_List.ncpus", "5");
}

TEST(a_site_defines_consumables_booleans_strings_and_licences)
{
    add_nodes(2, 4);
    create(KIND__RESOURCE, "scratch", "type=size flag=nh");
    create(KIND__RESOURCE, "fast", "type=boolean flag=h");
    create(KIND__RESOURCE, "isa", "type=string_array flag=h");
    create(KIND__RESOURCE, "load", "type=float flag=hn");
    create(KIND__RESOURCE, "matlab", "type=long flag=q");
    set(KIND__NODE, "n2",
        "resources_available.scratch=10gb resources_available.fast=true "
        "resources_available.isa=avx2 resources_available.isa+=avx512 resources_available.load=1");
    set(KIND__SERVER, "", "resources_available.matlab=3");
    reload();
    assert_runs_on("select=FAST=true", "n2/0");
    assert_runs_on("select=fast=false", "n1/0");
    assert_runs_on("nodes=1:fast", "n2/0");
    assert_runs_on("isa=avx512", "n2/0");
    assert_runs_on("select=4:load=0.25", "n2/0+n2/1+n2/2+n2/3");
    assert_refused("select=isa=neon", STATUS__TOO_LARGE, "2 do not match its isa");
    assert_refused("matlab=4", STATUS__TOO_LARGE, "matlab (the job needs 4, the cluster has 3)");
    assert_refused("select=matlab=1", STATUS__BAD_VALUE, "for the whole job");

    uint64_t first = submit("select=scratch=6gb matlab=2 walltime=10");
    uint64_t no_scratch = submit("select=scratch=6gb walltime=5");
    uint64_t no_licence = submit("matlab=2 walltime=5");

    assert_int_equal(schedule_all(), 1);
    assert_mentions(job_value(no_scratch, "comment"),
                    "scratch (a chunk needs 6gb, the most on one node is 4gb)");
    assert_mentions(job_value(no_licence, "comment"),
                    "matlab (the job needs 2, the cluster has 1)");
    assert_status(manage(CONFIGURE__ACTION__DELETE, KIND__RESOURCE, "matlab", ""), BUSY);
    assert_status(manage(CONFIGURE__ACTION__SET, KIND__RESOURCE, "scratch", "type=long"), BUSY);
    finish(first);
    assert_int_equal(schedule_all(), 2);
}

TEST(a_queue_with_nodes_of_its_own_shares_none_and_has_its_own_top_job)
{
    add_nodes(2, 2);
    add_queue("own", "priority=-1");
    set(KIND__NODE, "n1", "queue=own");
    submit("ncpus=2 walltime=10");
    submit("ncpus=2 walltime=10");

    uint64_t small = submit("queue=own walltime=10");

    submit("queue=own ncpus=2 walltime=10");

    uint64_t lengthy = submit("queue=own walltime=20");

    assert_int_equal(schedule_all(), 2);
    assert_job(small, "exec_host", "n1/0");
    assert_mentions(why(small), "It started in its turn");
    assert_mentions(job_value(lengthy, "comment"), "would delay the reservation of 4.muster");
    assert_refused("select=2:ncpus=2", STATUS__TOO_LARGE, "all nodes together have 2");
    assert_status(manage(CONFIGURE__ACTION__DELETE, KIND__QUEUE, "own", ""), BUSY);
}

TEST(excluded_hosts_stay_excluded_when_nodes_come_and_go)
{
    add_node("n2", 1);
    add_node("n3", 1);

    uint64_t first = submit("select=1:not_hosts=n2");
    uint64_t second = submit("select=1:not_hosts=n2");

    schedule_all();
    assert_job(first, "exec_host", "n3/0");
    assert_job(second, "job_state", "Q");
    add_node("n1", 1);
    schedule_all();
    assert_job(second, "exec_host", "n1/0");
}

int main(void)
{
    const struct CMUnitTest placement[] = {
        STORY(each_way_to_ask_comes_to_the_same_chunks),
        STORY(requests_that_contradict_themselves_are_refused),
        STORY(node_order_picks_the_node_and_priority_comes_first),
        STORY(nodes_of_one_make_go_by_name_whenever_they_joined),
        STORY(small_jobs_keep_off_special_nodes_while_plain_ones_fit),
        STORY(place_packs_scatters_and_keeps_others_away),
        STORY(whole_units_start_at_the_least_and_take_the_most),
        STORY(a_range_grows_only_as_far_as_limits_and_top_jobs_let_it),
        STORY(a_site_defines_consumables_booleans_strings_and_licences),
        STORY(a_queue_with_nodes_of_its_own_shares_none_and_has_its_own_top_job),
        STORY(excluded_hosts_stay_excluded_when_nodes_come_and_go),
    };

    return cmocka_run_group_tests(placement, NULL, NULL);
}
