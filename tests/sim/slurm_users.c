/* slurm_users.c - jobs of tasks, what is done to waiting jobs and to nodes, and what that obliges
 * the cluster to. Until an upgrade is finished, all of it is refused. */
#include <inttypes.h>
#include <signal.h>

#include "model/jobs/job.h"
#include "sim/sim.h"
#include "wire/signal_target.h"

void add_settings(Setting ***all, size_t *count, const char *text)
{
    char *copy = copy_string(text);

    for (char *rest = copy, *value; (value = strsep(&rest, " "));) {
        Setting *setting = WIRE_NEW(setting);

        wire_set(&setting->name, strsep(&value, "="));
        wire_set(&setting->value, value);
        APPEND(*all, *count, setting);
    }
    free(copy);
}

void add_slurm_settings(Submit *submit, const char *queue)
{
    static const char *const refinements[] = {
        "tasks.nodes=1 tasks.max_nodes=2", "tasks.exclusive=true", "tasks.all_mem=true",
        "tasks.mem_per_node=1gb", "tasks.count=1 last_component=1 tasks.count=2"};
    char *deadline = format_string("deadline=%" PRId64,
                                   (leading_box() ? head_now_ms(leading_box()->head) / 1000 : 0) +
                                       between(10, 12));

    add_settings(&submit->settings, &submit->n_settings, "dialect=slurm");
    if (chance(50) && !same(queue, ELASTIC_QUEUE))
        add_settings(&submit->settings, &submit->n_settings,
                     refinements[between(0, COUNT(refinements) - 1)]);
    if (chance(20) && same(queue, LIMITED_QUEUE))
        add_settings(&submit->settings, &submit->n_settings, "queues=" LIMITED_QUEUE ",idle");
    if (chance(10))
        add_settings(&submit->settings, &submit->n_settings, deadline);
    free(deadline);
}

static void count_trade(int64_t unused, const Reply *reply)
{
    (void)unused;
    cover(reply->status == STATUS__OK ? "places traded" : "trades refused");
}

static void count_run(int64_t unused, const Reply *reply)
{
    (void)unused;
    cover(reply->status == STATUS__OK ? "jobs run out of turn" : "runs out of turn refused");
}

static void hold_element(int64_t array, bool releases, void (*judge)(int64_t, const Reply *))
{
    HoldJob hold = HOLD_JOB__INIT;

    hold.job = format_string("%" PRId64 "[%d]", array, ARRAY_SIZE - 1);
    hold.holds = lend("u");
    hold.release = releases;
    ask_for_change(&CHANGE(HOLD_JOB, hold_job, &hold), judge, array);
    free(hold.job);
}

static void release_element(int64_t array, const Reply *reply)
{
    if (reply->status != STATUS__OK)
        return;
    cover("elements held");
    hold_element(array, true, NULL);
}

static void set_node(int64_t node, const char *setting, void (*judge)(int64_t, const Reply *))
{
    Configure *configure = WIRE_NEW(configure);

    configure->kind = KIND__NODE;
    wire_printf(&configure->name, "node%" PRId64, node);
    add_settings(&configure->settings, &configure->n_settings, setting);
    ask_for_change(&CHANGE(CONFIGURE, configure, configure), judge, node);
    wire_free(configure);
}

static void resume_node(int64_t node, const Reply *reply)
{
    if (reply->status != STATUS__OK)
        return;
    cover("nodes set down");
    set_node(node, "state=free", NULL);
}

void meddle_with(uint64_t job, uint64_t other, bool is_unlimited)
{
    struct shown name = show_integer((int64_t)job), other_name = show_integer((int64_t)other);
    OrderJobs order = ORDER_JOBS__INIT;
    RunJob run = RUN_JOB__INIT;
    SignalPart signal = SIGNAL_PART__INIT;

    order.job = run.job = signal.job = name.text;
    order.other = other_name.text;
    signal.signal = SIGUSR1;
    signal.target = TO_SCRIPT;
    ask_for_change(&CHANGE(ORDER_JOBS, order_jobs, &order), count_trade, 0);
    ask_for_change(&CHANGE(SIGNAL_PART, signal_part, &signal), NULL, 0);
    hold_element((int64_t)job, false, release_element);
    if (is_unlimited)
        ask_for_change(&CHANGE(RUN_JOB, run_job, &run), count_run, 0);
    if (sim.nodes_may_fail && chance(30))
        set_node(between(1, 2), "state=down", resume_node);
}

static void check_element_number(const Launch *launch)
{
    static uint64_t holder_of[MAX_JOBS];
    const LaunchedJob *job = launch->job;
    uint64_t number = job->element_number ? job->element_number : job_number(job->id);
    uint64_t holder = job->element_number ? job->id : job_number(job->id);

    if (job->dialect == DIALECT__SLURM && launch->array_index >= 0 && !job->element_number)
        violation("%s has no number of its own", launch->job_name);
    if (holder_of[number] && holder_of[number] != holder)
        violation("%s has the number of another job", launch->job_name);
    holder_of[number] = holder;
}

/* A job of tasks has one CPU for each, or all of its nodes' if it is exclusive. Either its agent or
 * a starter runs it as Slurm would. */
void check_tasks(const Launch *launch)
{
    const LaunchedJob *job = launch->job;
    bool is_heterogeneous = job->chunks[job->n_chunks - 1]->component;
    int64_t tasks = 0, ncpus = 0;

    EACH_WORD (variable, bytes_of(launch->environment))
        if (starts_with(variable, "SLURM_NTASKS=") ||
            starts_with(variable, "SLURM_NTASKS_HET_GROUP_1="))
            tasks += number_after(variable, "=");
    for (size_t i = 0; i < job->n_shares; i++)
        ncpus += job->shares[i]->count * job->shares[i]->ncpus;
    if ((job->dialect == DIALECT__SLURM) + (*job->starter != '\0') != (tasks > 0))
        violation("job %s was launched in the wrong dialect", launch->job_name);
    if (tasks > 0 && ncpus != (job->exclusive ? NODE_CPUS * (int64_t)job->n_shares : tasks))
        violation("job %s has other CPUs than it asked for", launch->job_name);
    if (is_heterogeneous &&
        (job->shares[0]->chunk != 0 || same(job->shares[0]->node, job->shares[1]->node)))
        violation("the components of job %s are not each on their own node, in order",
                  launch->job_name);
    check_element_number(launch);
    if (tasks > 0)
        cover(is_heterogeneous ? "heterogeneous jobs launched" : "jobs of tasks launched");
}

void check_exclusive_jobs(const struct state *state)
{
    TREE_EACH (const struct job, job, &state->holding) {
        const JobRecord *record = record_of(job);

        for (size_t i = 0; record->needs->exclusive && record->state == JOB_STATE__RUNNING &&
                           i < record->attempt->n_shares;
             i++)
            TREE_EACH (const struct node_job, other,
                       &state_node(state, record->attempt->shares[i]->node)->allocations)
                if (other->job != job && record_of(other->job)->state == JOB_STATE__RUNNING)
                    violation("job %" PRIu64 " is exclusive, and shares a node",
                              job_number(job->id));
    }
}
