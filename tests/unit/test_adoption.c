/* test_adoption.c - what a site that comes from Slurm needs of the state machine. */

#include "model/accounts/account.h"
#include "model/accounts/fair_share.h"
#include "model/state/record_cache.h"
#include "unit/world.h"
#include "wire/wire.h"

static struct outcome adopt(const char *user, int64_t turn_ms, const char *holds)
{
    AdoptJob adoption = ADOPT_JOB__INIT;

    adoption.submit = &(Submit)SUBMIT__INIT;
    adoption.owner =
        &(Caller){PROTOBUF_C_MESSAGE_INIT(&caller__descriptor), lend(user), 7, "staff", "old"};
    adoption.submitted_ms = adoption.turn_ms = turn_ms;
    adoption.holds = lend(holds);
    return request(CHANGE(ADOPT_JOB, adopt_job, &adoption));
}

static void become_root(void)
{
    become("root");
    world.caller.uid = 0;
}

TEST(only_root_on_a_login_host_submits_for_others)
{
    assert_status(adopt("ann", 1, ""), NOT_PERMITTED);
    become("manager");
    assert_status(adopt("ann", 1, ""), NOT_PERMITTED);
    become_root();
    assert_status(adopt("", 1, ""), BAD_REQUEST);
    assert_job(adopt("ann", 1, "s").job_id, "Job_Owner", "ann@old");
    world.caller.on_node = true;
    assert_status(adopt("ann", 1, ""), NOT_PERMITTED);
}

TEST(an_adopted_job_keeps_its_place_in_line)
{
    add_node("n1", 1);
    pass_seconds(100);

    uint64_t newcomer = submit("");

    become_root();

    uint64_t held = adopt("ann", 1, "s").job_id, old = adopt("ann", 2, "").job_id;

    reload();
    assert_int_equal(schedule_all(), 1);
    assert_job(old, "job_state", "R");
    assert_job(held, "job_state", "H");
    assert_job(newcomer, "job_state", "Q");
}

TEST(the_next_id_never_goes_back)
{
    set(KIND__SERVER, "", "next_job_id=500");
    assert_int_equal(submit(""), 500);
    set(KIND__SERVER, "", "next_job_id=500");
    reload();
    assert_int_equal(submit(""), 501);
}

TEST(usage_that_is_carried_twice_counts_once)
{
    add_node("n1", 4);
    create(KIND__ACCOUNT, "lab", "members=user budget_core_hours=2 carried_core_seconds=3000");
    create(KIND__ASSOCIATION, "lab:user", "carried_usage=50");
    set(KIND__ACCOUNT, "lab", "carried_core_seconds=3600");
    set(KIND__ACCOUNT, "lab", "carried_core_seconds=3600");
    set(KIND__ASSOCIATION, "lab:user", "carried_usage=60");
    reload();
    assert_int_equal(usage_core_ms(world.state, usage_of(world.state, "a:lab:user"), world.now_ms),
                     60000);

    uint64_t too_long = try_submit("walltime=3601", "true").job_id,
             covered = submit("walltime=3600");

    assert_int_equal(schedule_all(), 1);
    assert_job(too_long, "job_state", "Q");
    assert_job(covered, "job_state", "R");
}

static void assert_gets(const char *policy, const char *request, const char *ncpus, const char *mem)
{
    static int queues;
    char *queue = format_string("q%d", ++queues),
         *settings = format_string("queue=%s %s", queue, request);

    add_queue(queue, policy);

    uint64_t id = submit(settings);

    assert_int_equal(schedule_all(), 1);
    assert_job(id, "Resource_List.ncpus", ncpus);
    assert_job(id, "Resource_List.mem", mem);
    finish(id);
    free(queue);
    free(settings);
}

TEST(a_queue_has_slurms_defaults_for_tasks)
{
    boot_node("n1", "boot", 16, 64);
    set(KIND__NODE, "n1", "resources_available.ngpus=2");
    assert_gets("tasks_default.exclusive=true", "tasks.count=1", "16", "64gb");
    assert_gets("tasks_default.all_mem=true", "tasks.count=2", "2", "64gb");
    assert_gets("tasks_default.all_mem=true", "tasks.mem_per_node=1gb", "1", "1gb");
    assert_gets("tasks_default.mem_per_gpu=8gb tasks_default.cpus_per_gpu=3",
                "tasks.gpus_per_node=2", "6", "16gb");
    assert_gets("tasks_default.cpus_per_gpu=3", "tasks.gpus_per_node=2 tasks.cpus_per_task=1", "1",
                "1000mb");
    assert_gets("tasks_max.mem_per_cpu=2gb", "tasks.count=2 tasks.mem_per_cpu=6gb", "6", "12gb");
    assert_gets("tasks_max.mem_per_cpu=2gb", "tasks.mem_per_node=9gb", "5", "9gb");
    set(KIND__SERVER, "", "tasks_max.mem_per_node=4gb");
    assert_refused("tasks.mem_per_node=5gb", STATUS__TOO_LARGE, "at most 4gb");
}

int main(void)
{
    const struct CMUnitTest adoption[] = {
        STORY(only_root_on_a_login_host_submits_for_others),
        STORY(an_adopted_job_keeps_its_place_in_line),
        STORY(the_next_id_never_goes_back),
        STORY(usage_that_is_carried_twice_counts_once),
        STORY(a_queue_has_slurms_defaults_for_tasks),
    };

    return cmocka_run_group_tests(adoption, NULL, NULL);
}
