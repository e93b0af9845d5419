/* record.c - print a log for replay.c, with the commands that heads and nodes make.
 *
 *     record DIRECTORY > LOG */

#include "log/record.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/log.h"
#include "model/apply.h"
#include "model/cluster/maintenance.h"
#include "sched/sched.h"
#include "store/store.h"
#include "wire/ability.h"
#include "wire/frame.h"

enum {
    ROUNDS = 7000,
    LATER_VERB = 15, /* a field of Command that no release has */
};

struct state *state;
static Entry *entry;
static int64_t now_ms = 1800000000000;

int64_t random_below(int64_t bound)
{
    static uint64_t bits = 1;

    bits = bits * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)(bits >> 33) % bound;
}

const char *one_of(const char *choices)
{
    static char kept[16][512];
    static size_t calls;
    char *chosen = kept[calls++ % COUNT(kept)];

    for (int64_t seen = 1; choices; seen++) {
        if (random_below(seen) == 0)
            snprintf(chosen, sizeof *kept, "%.*s", (int)strcspn(choices, "|"), choices);
        choices = strchr(choices, '|');
        choices += choices != NULL;
    }
    return chosen;
}

static void end_entry(void)
{
    struct text packed = {0};
    uint8_t size[sizeof(uint64_t)];

    if (!entry)
        return;
    entry->version = state->server->version;
    entry->time_ms = now_ms;
    apply_entry(state, entry, NULL, NULL);
    wire_pack(entry, &packed);
    put_u64(size, packed.size);
    fwrite(size, sizeof size, 1, stdout);
    fwrite(packed.data, packed.size, 1, stdout);
    text_free(&packed);
    wire_free(entry);
    entry = NULL;
}

void record_packed(struct bytes command)
{
    if (!entry)
        entry = WIRE_NEW(entry);
    APPEND(entry->commands, entry->n_commands, wire_copy_bytes(command));
}

void record(Command command)
{
    struct text packed = {0};

    wire_pack(&command, &packed);
    record_packed(text_bytes(&packed));
    text_free(&packed);
}

static const char *some_node(void)
{
    int64_t count = (int64_t)tree_count(&state->nodes);

    return count && random_below(4) ? state->roster[random_below(count)]->name
                                    : one_of("n1|n2|n3|n4|n4|cloud-lease1|no name");
}

/* The number of the maintenance order that the node has been given, or 0. */
static uint64_t order_for(const char *name)
{
    const struct node *node = state_node(state, name);
    MaintenanceOrder *order = node ? maintenance_order_for(state, node) : NULL;
    uint64_t number = order ? order->number : 0;

    wire_free(order);
    return number;
}

static void register_node(const char *name, int64_t ncpus)
{
    RegisterNode request = REGISTER_NODE__INIT;
    Machine machine = MACHINE__INIT;
    AgentRecord agent = AGENT_RECORD__INIT;

    machine.boot = random_below(6) ? "first" : "second";
    machine.ncpus = ncpus;
    machine.mem_bytes = 4 * GIB * ncpus;
    machine.sockets = machine.ngpus = 2;
    machine.sickness = random_below(8) ? "" : "scratch is full";
    request.node = lend(name);
    request.machine = &machine;
    request.agent = &agent;
    agent.abilities =
        random_below(10) ? ABILITY_PROBE | ABILITY_SLURM | ABILITY_STAGE | ABILITY_STEPS : 0;
    agent.fault = random_below(20) ? "" : "its spool is full";
    agent.order_done = order_for(name);
    agent.order_failure = random_below(4) ? "" : "no mirror";
    record(COMMAND(REGISTER_NODE, register_node, &request));
}

static void register_some_node(void)
{
    register_node(some_node(), 8);
}

static void silence_some_node(void)
{
    NodeSilent silence = NODE_SILENT__INIT;

    silence.node = lend(some_node());
    silence.give_up = !random_below(2);
    record(COMMAND(NODE_SILENT, node_silent, &silence));
}

/* Some decisions are repeated, as a new leader might, and are then refused. */
static void decide(void)
{
    struct bookmark bookmark = {0};
    struct decisions decisions = schedule(state, now_ms, STARTS_ALL, &bookmark);

    for (size_t i = 0; i < decisions.count; i++)
        for (int64_t times = random_below(8) ? 1 : 2; times > 0; times--)
            record(*decisions.commands[i]);
    decisions_free(&decisions);
    bookmark_clear(&bookmark);
}

static void resume_some(void)
{
    const struct job *job = tree_first(&state->suspended);
    ResumeJob request = RESUME_JOB__INIT;

    request.job_id = job ? job->id : 1;
    record(COMMAND(RESUME_JOB, resume_job, &request));
}

static void report_step(const EndAttempt *of)
{
    RecordSteps request = RECORD_STEPS__INIT;
    StepBatch batch = STEP_BATCH__INIT;
    StepRecord step = STEP_RECORD__INIT;

    step.number = random_below(3);
    step.name = "a.out";
    step.end = (StepRecord__End)random_below(3);
    step.use = &(StepUse)STEP_USE__INIT;
    batch.job_id = of->job_id;
    batch.attempt = of->attempt;
    batch.steps = (StepRecord *[]){&step};
    batch.n_steps = 1;
    request.node = of->node;
    request.batch = &batch;
    record(COMMAND(RECORD_STEPS, record_steps, &request));
}

static void end_some_attempts(void)
{
    TREE_EACH (const struct job, job, &state->holding) {
        EndAttempt end = END_ATTEMPT__INIT;
        Ending ending = ENDING__INIT;
        FailLaunch failure = FAIL_LAUNCH__INIT;
        int64_t node = random_below(4) ? 0 : random_below((int64_t)job->allocation_count);

        ending.cause = (Ending__Cause)(random_below(2) ? 0 : random_below(7));
        ending.exit_status = random_below(2);
        ending.reason = ending.cause ? "the node says\tso" : "";
        ending.walltime_ms = ending.cput_ms = random_below(4000000);
        ending.mem_bytes = MIB * random_below(100);
        ending.stopped = record_of(job)->state == JOB_STATE__EXITING && random_below(4);
        end.node = lend(job->allocations[node].node->name);
        end.job_id = job->id;
        end.attempt = record_of(job)->attempt->number + !random_below(20);
        end.ending = &ending;
        failure.end = &end;
        if (!random_below(3))
            report_step(&end);
        if (!random_below(20))
            record(COMMAND(FAIL_LAUNCH, fail_launch, &failure));
        else if (!random_below(3))
            record(COMMAND(END_ATTEMPT, end_attempt, &end));
    }
}

static void move_some_job(void)
{
    const struct shape *shape = tree_first(&state->movable);
    MoveJob request = MOVE_JOB__INIT;

    request.job_id = shape ? shape->first->id : 1;
    request.queue = lend(one_of("small|workq|idle"));
    record(COMMAND(MOVE_JOB, move_job, &request));
}

static void report_divergence(void)
{
    Divergence news = DIVERGENCE__INIT;

    news.head = lend(one_of("head1|head3"));
    news.index = (uint64_t)random_below(1000);
    news.outvoted = !random_below(2);
    record(COMMAND(DIVERGENCE, divergence, &news));
}

/* Now and then it lacks an offset. */
static void change_calendar(void)
{
    Calendar calendar = CALENDAR__INIT;

    calendar.offsets_s = (int64_t[]){3600, 7200};
    calendar.n_offsets_s = random_below(4) ? 2 : 1;
    calendar.changes_ms = &(int64_t){now_ms + random_below(HOUR_MS)};
    calendar.n_changes_ms = 1;
    record(COMMAND(CALENDAR, calendar, &calendar));
}

static void expire(void)
{
    record(COMMAND(EXPIRE, expire, &(Expire)EXPIRE__INIT));
}

static void take_some_mail(void)
{
    TakeMail request = TAKE_MAIL__INIT;

    request.number = state->server->last_mail - (uint64_t)random_below(3);
    record(COMMAND(TAKE_MAIL, take_mail, &request));
}

static void tend_leases(void)
{
    OrderNodes order = ORDER_NODES__INIT;
    LeaseNews news = LEASE_NEWS__INIT;

    order.queue = lend(one_of("cloud|workq"));
    order.count = 1;
    record(COMMAND(ORDER_NODES, order_nodes, &order));
    for (int i = 0; i < 3; i++) {
        news.node = lend(some_node());
        news.what = (LeaseNews__What)random_below(4);
        news.reason = "out of capacity";
        record(COMMAND(LEASE_NEWS, lease_news, &news));
    }
}

static void elect(void)
{
    Leadership leadership = LEADERSHIP__INIT;
    Voter voter = VOTER__INIT;

    voter.name = leadership.leader = lend(one_of("head1|head2"));
    voter.member_id = (uint64_t)voter.name[4];
    leadership.term = state->server->led_term + (uint64_t)random_below(2);
    leadership.takeover = lend(one_of("|having fenced its partner"));
    leadership.voters = (Voter *[]){&voter};
    leadership.n_voters = 1;
    leadership.version = random_below(2) * FORMAT_VERSION;
    record(COMMAND(LEADERSHIP, leadership, &leadership));
}

/* No log has this, but what it does to the records is as fixed as the rest. */
static void restore(void)
{
    Restore request = RESTORE__INIT;

    request.heads = state->server->heads;
    request.n_heads = state->server->n_heads;
    request.backup_ms = state->server->now_ms;
    request.next_job_id = state->server->last_job_id + 5 * (uint64_t)random_below(3);
    record(COMMAND(RESTORE, restore, &request));
}

static void use_a_later_verb(void)
{
    record_packed((struct bytes){(const uint8_t[]){LATER_VERB << 3 | 2, 0}, 2});
}

static void found(void)
{
    Found request = FOUND__INIT;

    request.name = "muster";
    request.manager = "manager";
    request.version = FORMAT_VERSION;
    request.heads = (HeadRecord *[]){new_head("head1", "192.0.2.1", false)};
    request.n_heads = 1;
    record(COMMAND(FOUND, found, &request));
    wire_free(request.heads[0]);
    record_policy(
        "s server  operators=operator;request_id_duration=600;job_history_duration=1000\n"
        "c resource licence type=long;flag=q\n"
        "c resource fast type=boolean;flag=h\n"
        "c limitset shared max_run_res.ncpus=[g:PBS_GENERIC=20]\n"
        "c qos urgent priority=5\n"
        "c qos cheap usage_factor=0.25\n"
        "c account physics members=alice,bob;qos=normal,urgent,cheap\n"
        "c queue idle preempt=suspend;Priority=-1;enabled=true;started=true\n"
        "c queue again preempt=requeue;Priority=-2;enabled=true;started=true;limitset=shared\n"
        "c queue small resources_max.walltime=600;charge_policy=core_hours;enabled=true;"
        "started=true;max_queued=[u:PBS_GENERIC=5]\n"
        "c queue router queue_type=route;route_destinations=small,idle;enabled=true;started=true\n"
        "c queue cloud provision=fast;provision_max_nodes=2;reclaimable=true;enabled=true;"
        "started=true\n");
}

/* More elements and dependents than one command changes, so that work is deferred. */
static void overflow_a_slice(void)
{
    register_node("big", 600);
    record_submission("alice", "array_indices_submitted=1-560");
    for (int i = 0; i < 530; i++)
        record_submission("bob", i % 2 ? "depend=afterok:1[]" : "depend=afterany:1[];queue=cloud");
    for (int pass = 0; pass < 4; pass++) {
        end_entry();
        decide();
    }
    record_deletion("alice", "1[2-9:3]");
    record_deletion("alice", "1[]");
    for (int pass = 0; pass < 30; pass++) {
        end_entry();
        end_some_attempts();
        expire();
    }
    for (int id = 2; id <= 531; id += 2)
        record_deletion("bob", show_integer(id).text);
    record_policy("d node big \n");
}

int main(int argc, char **argv)
{
    static const struct {
        void (*make)(void);
        int64_t percent;
    } habits[] = {
        {record_some_request, 100},
        {decide, 30},
        {end_some_attempts, 4},
        {resume_some, 3},
        {register_some_node, 8},
        {silence_some_node, 2},
        {expire, 10},
        {take_some_mail, 3},
        {tend_leases, 3},
        {elect, 1},
        {move_some_job, 5},
        {report_divergence, 1},
        {change_calendar, 1},
        {use_a_later_verb, 1},
    };
    struct error error = {"usage: record DIRECTORY > LOG"};
    struct store *store = argc == 2 ? store_open(path_in(argv[1], "draft").text, &error) : NULL;

    if (!store)
        die(2, "%s", error.text);
    state = state_load(store_records(store));
    found();
    overflow_a_slice();
    for (int round = 0; round < ROUNDS; round++) {
        end_entry();
        now_ms += random_below(4000) - 200;
        if (round % 700 == 699)
            restore();
        ARRAY_EACH (habit, habits)
            if (random_below(100) < habit->percent)
                habit->make();
    }
    end_entry();
    return 0;
}
