/* The scheduler judges one job for its whole shape, and one node for its like neighbours. Here it
 * is compared with a plain one that judges every job on every node. */
#include "unit/world.h"

#include <inttypes.h>
#include <stdio.h>

#include "model/jobs/pending_queue.h"
#include "model/jobs/preempt.h"
#include "model/policy/queue.h"
#include "sched/pass.h"
#include "wire/ability.h"

enum {
    NODES = 10,

    MOST_JOBS = 200,
};

static int in_queue_order(const void *left, const void *right)
{
    const struct job *a = *(const struct job *const *)left;
    const struct job *b = *(const struct job *const *)right;
    int order = COMPARE(b->queue->record->priority, a->queue->record->priority);

    return order ? order : by_rank(&a->rank, &b->rank);
}

static bool has_all_top_jobs(const struct pass *pass, const struct job *job)
{
    size_t count = 0;

    for (size_t i = 0; i < pass->top_jobs.count; i++)
        count += queue_partition(pass->top_jobs.all[i].job->queue) == queue_partition(job->queue);
    return count >= pass->depth;
}

static bool starts_in_its_turn(struct pass *pass, const struct job *job, bool backfills,
                               struct ruling *ruling)
{
    if (top_job_of(pass, job->id) || has_all_top_jobs(pass, job) != backfills ||
        (backfills && pass->state->server->backfill_depth == 0))
        return false;
    while (tree_count(&pass->without_room) > 0)
        free(tree_pop(&pass->without_room));
    judge(pass, job, ruling);
    if (ruling->verdict == STARTS)
        return true;
    if (!backfills && ruling->verdict >= NO_ROOM && could_ever_start(pass, job))
        plan_top_job(pass, job, ruling);
    ruling_free(ruling);
    return false;
}

/* Returns false if no job can start. */
static bool find_first_start(struct pass *pass, struct ruling *ruling)
{
    const struct job *queued[MOST_JOBS];
    size_t count = 0;

    pass->room.repeats = empty_room(pass)->repeats = NULL;
    TREE_EACH (const struct job, job, &world.state->jobs)
        if (job->shape)
            queued[count++] = job;
    qsort(queued, count, sizeof *queued, in_queue_order);
    for (int preemptible = 0; preemptible <= 1; preemptible++)
        for (int backfills = 0; backfills <= 1; backfills++)
            for (size_t i = 0; i < count; i++)
                if (would_be_preemptible(pass, queued[i]) == preemptible &&
                    starts_in_its_turn(pass, queued[i], backfills, ruling))
                    return true;
    return false;
}

static void assert_same_start(const StartJob *real, const struct start *plain)
{
    assert_int_equal(real->job_id, plain->job->id);
    assert_int_equal(real->n_shares, plain->fit.count);
    for (size_t i = 0; i < real->n_shares; i++) {
        assert_string_equal(real->shares[i]->node, plain->fit.pieces[i].node->name);
        assert_int_equal(real->shares[i]->count, plain->fit.pieces[i].count);
    }
    assert_int_equal(real->choice->n_victims, plain->victim_count);
    for (size_t i = 0; i < plain->victim_count; i++)
        assert_int_equal(real->choice->victims[i], plain->victims[i]->id);
}

/* Compares the first decision of each, and carries that out. Returns false if there is none. */
static bool agree_on_next_decision(void)
{
    struct bookmark bookmark = {0};
    struct decisions real = {.unfinished = true};
    struct pass pass;
    struct ruling plain;

    while (real.count == 0 && real.unfinished)
        real = schedule(world.state, world.now_ms, STARTS_ALL, &bookmark);
    pass_begin(&pass, world.state, world.now_ms, STARTS_ALL);

    bool has_decided = real.count > 0;
    bool starts = has_decided && real.commands[0]->kind_case == COMMAND__KIND_START_JOB;

    assert_int_equal(find_first_start(&pass, &plain), starts);
    if (starts) {
        assert_same_start(real.commands[0]->start_job, &plain.start);
        ruling_free(&plain);
    }
    pass_end(&pass);
    if (has_decided)
        assert_status(apply(*real.commands[0]), OK);
    decisions_free(&real);
    bookmark_clear(&bookmark);
    return has_decided;
}

/* Makes one node differ from the usual in at most one thing. */
static void change_a_node(int64_t number)
{
    static const char *const settings[] = {"priority=1",
                                           "resources_available.fast=true",
                                           "resources_available.ngpus=1",
                                           "resources_available.ncpus=6",
                                           "state=offline",
                                           "comment=noisy"};
    int64_t change = random_below(20);
    RegisterNode registration = REGISTER_NODE__INIT;
    Machine machine = MACHINE__INIT;
    AgentRecord agent = AGENT_RECORD__INIT;
    char name[24];

    snprintf(name, sizeof name, "n%" PRId64, number);
    machine.boot = lend("first");
    machine.ncpus = 4;
    machine.sockets = change == 10 ? 1 : 2;
    machine.mem_bytes = (change == 11 ? 32 : 16) * GIB;
    machine.sole_user = lend(change == 12 ? "other" : "");
    agent.abilities = change == 13 ? ABILITY_FREEZE : 0;
    registration.node = name;
    registration.machine = &machine;
    registration.agent = &agent;
    assert_status(apply(COMMAND(REGISTER_NODE, register_node, &registration)), OK);
    set(KIND__NODE, name,
        "priority=0 resources_available.fast=false resources_available.ngpus=0 "
        "resources_available.ncpus=4 state=free");
    if (change < (int64_t)COUNT(settings))
        set(KIND__NODE, name, settings[change]);
}

/* Most jobs differ from many others in one thing or none. */
static void submit_a_variant(int64_t users)
{
    static const char *const chunks[] = {"1:ncpus=2:mem=7gb", "1:ncpus=2:mem=7gb",
                                         "6:ncpus=2:mem=12gb"};
    static const char *const variants[] = {"",
                                           "",
                                           "",
                                           ":fast=true",
                                           ":ngpus=1",
                                           ":host=n3",
                                           ":not_hosts=n1,n2",
                                           "+1:ncpus=1",
                                           " seat=1",
                                           " place=scatter",
                                           " place=excl",
                                           " walltime=60",
                                           " Rerunable=false",
                                           " abilities=freeze",
                                           " Priority=-1",
                                           " queue=idle",
                                           " queue=idle",
                                           " queue=idle walltime=60",
                                           " queue=idle walltime=60 Rerunable=false",
                                           " queue=route",
                                           " Job_Name=other"};
    static struct shown user;
    char settings[160];

    if (random_below(10) == 0)
        snprintf(settings, sizeof settings, "walltime=20 %s=1-3",
                 random_below(2) ? "cores" : "sockets");
    else
        snprintf(settings, sizeof settings, "walltime=20 select=%s%s",
                 chunks[random_below(COUNT(chunks))], variants[random_below(COUNT(variants))]);
    user = show_integer(random_below(users));
    become_member(random_below(4) ? user.text : "other", random_below(4) ? "users" : "guests");
    try_submit(settings, "true");
}

/* Also deletes a few that wait, lest the queue fill with jobs that no node suits any more. */
static void end_some_jobs(void)
{
    uint64_t id = 0;

    become("manager");
    for (const struct job *job; (job = tree_after(&world.state->jobs, &id));) {
        id = job->id;
        if (job->shape && random_below(40) == 0)
            delete_id(id);
        else if (!job->shape && (job->end_ms <= world.now_ms || random_below(40) == 0))
            finish(id);
    }
}

static void compare_under(const char *policy, const char *preempt, int64_t users,
                          int64_t most_queued)
{
    int decisions = 0;

    create(KIND__RESOURCE, "seat", "type=long flag=q");
    create(KIND__RESOURCE, "fast", "type=boolean flag=h");
    add_queue("idle", preempt);
    add_queue("route", "queue_type=Route route_destinations=workq");
    set(KIND__SERVER, "", "resources_available.seat=1");
    set(KIND__SERVER, "", policy);
    for (int64_t number = 1; number <= NODES; number++)
        change_a_node(number);
    for (int second = 0; second < 3000; second++, pass_seconds(1)) {
        end_some_jobs();
        if (random_below(5) == 0)
            change_a_node(1 + random_below(NODES));
        if (random_below(20) == 0)
            set(KIND__QUEUE, "route", random_below(2) ? "started=true" : "started=false");
        while (world.state->job_counts[JOB_STATE__QUEUED] < most_queued && random_below(3) > 0)
            submit_a_variant(users);
        while (agree_on_next_decision())
            decisions++;
    }
    assert_true(decisions > 500);
}

TEST(in_strict_order)
{
    compare_under("backfill_depth=0", "Priority=-1", 1, 24);
}

TEST(with_backfill_and_limits)
{
    compare_under("backfill_depth=3 max_run=[u:other=2],[g:guests=3]", "Priority=-1", 1, 24);
}

TEST(with_jobs_that_are_requeued)
{
    compare_under("backfill_depth=2 node_order=spread", "Priority=-1 preempt=requeue", 1, 24);
}

TEST(with_jobs_that_are_suspended)
{
    compare_under("job_order=small_first max_run_soft=[u:other=1]", "Priority=-1 preempt=suspend",
                  1, 24);
}

/* Each user's jobs have shapes of their own, so backfill asks whether it is worth going on. */
TEST(with_a_long_line_of_many_users)
{
    compare_under("backfill_depth=1 max_run=[u:PBS_GENERIC=2]", "Priority=-1", 100, 120);
}

int main(void)
{
    const struct CMUnitTest both_schedulers_agree[] = {
        STORY(in_strict_order),
        STORY(with_backfill_and_limits),
        STORY(with_jobs_that_are_requeued),
        STORY(with_jobs_that_are_suspended),
        STORY(with_a_long_line_of_many_users),
    };

    return cmocka_run_group_tests(both_schedulers_agree, NULL, NULL);
}
