#include "replay/replay.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "client/handle.h"
#include "model/accounts/account.h"
#include "model/accounts/qos.h"
#include "model/apply.h"
#include "model/cluster/catalog.h"
#include "model/jobs/job.h"
#include "model/placement/node_summary.h"
#include "model/policy/budget.h"
#include "model/reservations/reservation.h"
#include "model/verbs/filter_verdict.h"
#include "model/verbs/trial.h"
#include "replay/patching.h"
#include "sched/sched.h"

enum {
    PROGRESS_JOBS = 256
};

/* A job that the cluster has taken. */
struct run {
    int64_t end_ms; /* while it runs */
    uint64_t id;
    struct trace_job *job;
    struct tree_link link;
};

struct replay {
    struct state *state;
    int64_t now_ms;
    struct run *runs; /* by id, from 1 */
    struct tree ends; /* of the runs that run */
    int64_t busy_cpus;
    size_t finished;
    size_t leaf_size; /* 0 if leaves are those of the nodes' switches */
    struct patching patching;
    judge_fn *judge; /* may be NULL */
    void *judge_context;
};

static const Caller manager = {PROTOBUF_C_MESSAGE_INIT(&caller__descriptor), "root", 0, "root",
                               "replay"};

static int by_end(const void *left, const void *right)
{
    const struct run *a = left;
    const struct run *b = right;

    return a->end_ms != b->end_ms ? COMPARE(a->end_ms, b->end_ms) : COMPARE(a->id, b->id);
}

static void register_node(struct replay *replay, const char *name, int64_t ncpus)
{
    RegisterNode registration = REGISTER_NODE__INIT;
    AgentRecord agent = AGENT_RECORD__INIT;
    Machine machine = MACHINE__INIT;

    machine.boot = "replay";
    machine.ncpus = ncpus;
    machine.mem_bytes = MAX_SIZE_BYTES;
    registration.node = lend(name);
    registration.machine = &machine;
    registration.agent = &agent;
    apply_command(replay->state, &COMMAND(REGISTER_NODE, register_node, &registration), 0);
}

int64_t replay_join_nodes(struct replay *replay)
{
    TREE_EACH (const struct node, node, &replay->state->nodes)
        if (!*node->record->machine->boot)
            register_node(replay, node->name, 1);
    return replay->state->capacity.ncpus;
}

struct replay *replay_new(int64_t nodes, int64_t ncpus, int64_t leaf_size)
{
    struct replay *replay = NEW(struct replay);

    Found found = FOUND__INIT;
    char name[32];

    *replay = (struct replay){state_load(no_records()), .ends = TREE(struct run, link, by_end)};
    found.name = "replay";
    found.manager = manager.user;
    found.version = FORMAT_VERSION;
    apply_command(replay->state, &COMMAND(FOUND, found, &found), 0);
    for (int64_t i = 1; i <= nodes; i++) {
        snprintf(name, sizeof name, "n%" PRId64, i);
        register_node(replay, name, ncpus);
    }
    replay->leaf_size = (size_t)leaf_size;
    for (size_t i = 0; leaf_size && i < (size_t)nodes; i++) {
        wire_printf(&replay->state->roster[i]->record->switch_path, "leaf%zu",
                    i / replay->leaf_size + 1);
        catalog_save(replay->state, KIND__NODE, replay->state->roster[i]);
    }
    return replay;
}

void replay_free(struct replay *replay)
{
    state_free(replay->state);
    free(replay->runs);
    free(replay);
}

bool replay_configure(struct replay *replay, const struct muster_step *step, struct error *error)
{
    Reconfigure *request = must(convert_steps(step, 1));
    struct directive_batch batch = batch_new(false);
    struct outcome outcome = configure_step(replay->state, &batch, &manager, request->steps[0]);

    batch_save_next(replay->state, &batch);
    free_steps(request);
    error_set(error, "%s", outcome.reason.text);
    return !refused(&outcome);
}

void replay_maintain(struct replay *replay, int64_t start_s, int64_t takes_s, int64_t at_most)
{
    replay->patching = (struct patching){1000 * start_s, 1000 * takes_s, at_most};
}

void replay_filter(struct replay *replay, FilterCall *policy, judge_fn *judge, void *context)
{
    describe_policy_to_filters(policy, replay->state);
    replay->judge = policy->n_filters ? judge : NULL;
    replay->judge_context = context;
}

static struct outcome submit_filtered(struct replay *replay, UserCommand *command,
                                      const struct trace_job *job)
{
    FilterCall call = FILTER_CALL__INIT;
    Setting size = SETTING__INIT;
    struct shown ncpus = show_integer(job->ncpus);

    size.name = "min_cpus";
    size.value = ncpus.text;
    call.caller = command->caller;
    call.settings = command->change->submit->settings;
    call.n_settings = command->change->submit->n_settings;
    call.implied = &(Setting *){&size};
    call.n_implied = 1;
    command->verdict = replay->judge ? replay->judge(replay->judge_context, call) : NULL;

    struct outcome outcome =
        apply_command(replay->state, &COMMAND(USER, user, command), replay->now_ms);

    wire_free(command->verdict);
    return outcome;
}

static void ask_for(Submit *submission, const char *name, const char *value)
{
    if (!*value || same(value, "0"))
        return;

    Setting *setting = WIRE_NEW(setting);

    wire_set(&setting->name, name);
    wire_set(&setting->value, value);
    APPEND(submission->settings, submission->n_settings, setting);
}

/* It asks for what it really got, which the site's filter has had its say in. A name that the
 * policy lacks is left out. */
static struct outcome submit_accounted(struct replay *replay, const struct trace_job *job)
{
    const struct accounted_job *accounted = job->accounted;
    UserCommand command = USER_COMMAND__INIT;
    Submit *submission = WIRE_NEW(submit);
    Caller caller = manager;

    ask_for(submission, "Resource_List.walltime", show_integer(job->requested_s).text);
    ask_for(submission, "tasks.count", show_integer(job->ncpus).text);
    ask_for(submission, "tasks.nodes", show_integer(accounted->nodes).text);
    ask_for(submission, "tasks.gpus", show_integer(accounted->ngpus).text);
    ask_for(submission, "tasks.mem_per_cpu",
            show_integer(MAX(accounted->mem_bytes / job->ncpus, 1)).text);
    ask_for(submission, "Account_Name", accounted->account);
    ask_for(submission, "queue",
            state_queue(replay->state, accounted->queue) ? accounted->queue : "");
    ask_for(submission, "qos", state_qos(replay->state, accounted->qos) ? accounted->qos : "");
    caller.user = lend(*accounted->user ? accounted->user : "user");
    caller.group = lend(*accounted->group ? accounted->group : caller.user);
    caller.uid = 1;
    command.caller = &caller;
    command.request_id = "replay";
    command.change = &CHANGE(SUBMIT, submit, submission);

    struct outcome outcome =
        apply_command(replay->state, &COMMAND(USER, user, &command), replay->now_ms);

    wire_free(submission);
    return outcome;
}

static struct outcome submit(struct replay *replay, const struct trace_job *job)
{
    struct shown user = show_integer(job->user);
    struct shown group = show_integer(job->group);
    struct shown walltime = show_integer(job->requested_s);
    Setting settings[] = {SETTING__INIT, SETTING__INIT, SETTING__INIT};
    UserCommand command = USER_COMMAND__INIT;
    Submit submission = SUBMIT__INIT;
    Caller caller = manager;
    char select[64];

    snprintf(select, sizeof select, "%" PRId64 ":ncpus=1:mem=0", job->ncpus);
    settings[0].name = "Resource_List.select";
    settings[0].value = select;
    settings[1].name = "Resource_List.walltime";
    settings[1].value = walltime.text;
    settings[2].name = "Account_Name";
    settings[2].value = group.text;
    submission.settings = (Setting *[]){&settings[0], &settings[1], &settings[2]};
    submission.n_settings = COUNT(settings) - !state_account(replay->state, group.text);
    caller.user = user.text;
    caller.group = group.text;
    caller.uid = 1;
    command.caller = &caller;
    command.request_id = "replay"; /* no receipt is kept */
    command.change = &CHANGE(SUBMIT, submit, &submission);
    return submit_filtered(replay, &command, job);
}

/* Its pieces are in the order of their nodes. */
static int64_t leaves_of(const struct replay *replay, const struct job *job)
{
    int64_t count = 0;

    if (!replay->leaf_size)
        return record_of(job)->attempt->choice->leaves;
    EACH_PIECE (piece, &job->fit)
        count += piece == job->fit.pieces || piece->node->index / replay->leaf_size !=
                                                 piece[-1].node->index / replay->leaf_size;
    return count;
}

static int64_t cpus_of_largest_leaf(const struct replay *replay)
{
    const struct topology *topology = &node_summary_of(replay->state)->topology;
    int64_t *ncpus = NEW_ARRAY(int64_t, tree_count(&replay->state->nodes)), most = 0;

    TREE_EACH (const struct node, node, &replay->state->nodes) {
        size_t leaf = replay->leaf_size ? node->index / replay->leaf_size : node->leaf;

        ncpus[leaf] += replay->leaf_size || topology->leaf_count ? node->capacity.of[NCPUS] : 0;
        most = MAX(most, ncpus[leaf]);
    }
    free(ncpus);
    return most;
}

static void set_running(struct replay *replay, uint64_t id)
{
    struct run *run = &replay->runs[id];
    const JobRecord *record = record_of(state_job(replay->state, id));

    run->job->start_s = record->attempt->started_ms / 1000;
    run->job->leaves = leaves_of(replay, state_job(replay->state, id));
    run->end_ms = replay->now_ms + 1000 * run->job->run_s - job_elapsed_ms(record, replay->now_ms);
    tree_insert(&replay->ends, run);
    replay->busy_cpus += run->job->ncpus;
}

/* The job has ended by itself, or has been preempted. */
static void set_stopped(struct replay *replay, struct run *run)
{
    const struct job *job = state_job(replay->state, run->id);
    EndAttempt end = END_ATTEMPT__INIT;
    Ending ending = ENDING__INIT;

    tree_remove(&replay->ends, run);
    replay->busy_cpus -= run->job->ncpus;
    if (record_of(job)->state == JOB_STATE__SUSPENDED)
        return;
    ending.stopped = record_of(job)->state == JOB_STATE__EXITING;
    ending.walltime_ms = job_elapsed_ms(record_of(job), replay->now_ms);
    end.node = lend(job->allocations[0].node->name);
    end.job_id = run->id;
    end.attempt = record_of(job)->attempt->number;
    end.ending = &ending;
    if (!ending.stopped || record_of(job)->attempt->is_cancelled) {
        run->job->end_s = replay->now_ms / 1000;
        replay->finished++;
    }
    apply_command(replay->state, &COMMAND(END_ATTEMPT, end_attempt, &end), replay->now_ms);
}

static void carry_out(struct replay *replay, const Command *command)
{
    const StartJob *start =
        command->kind_case == COMMAND__KIND_START_JOB ? command->start_job : NULL;

    if (apply_command(replay->state, command, replay->now_ms).status != STATUS__OK)
        return;
    for (size_t i = 0; start && i < start->choice->n_victims; i++)
        set_stopped(replay, &replay->runs[start->choice->victims[i]]);
    set_running(replay, start ? start->job_id : command->resume_job->job_id);
}

/* Returns whether it has changed anything. */
static bool run_scheduler(struct replay *replay, unsigned starts)
{
    struct bookmark bookmark = {0};
    bool changed = false;

    for (bool more = true; more;) {
        struct decisions decisions = schedule(replay->state, replay->now_ms, starts, &bookmark);

        for (size_t i = 0; i < decisions.count; i++)
            carry_out(replay, decisions.commands[i]);
        changed |= decisions.count > 0;
        more = decisions.unfinished;
        decisions_free(&decisions);
    }
    return changed;
}

static void arrive(struct replay *replay, struct trace *trace, struct trace_job *job,
                   struct error *first_refusal)
{
    struct outcome outcome = (job->accounted ? submit_accounted : submit)(replay, job);

    if (!refused(&outcome))
        replay->runs[outcome.job_id] = (struct run){0, outcome.job_id, job};
    else if (trace->skipped[NOT_ADMITTED]++ == 0)
        error_set(first_refusal, "job %" PRId64 ": %s", job->number, outcome.reason.text);
}

/* No budget or reservation takes over a year to come round, so jobs that have waited that long on
 * idle nodes never start. */
static bool awaits_renewal(const struct replay *replay)
{
    int64_t renewal_ms = next_renewal_ms(replay->state, replay->now_ms);
    int64_t edge_ms = next_window_edge_ms(replay->state, replay->now_ms);

    return replay->state->job_counts[JOB_STATE__QUEUED] > 0 &&
           MIN(renewal_ms, edge_ms) <= replay->state->server->now_ms + 367 * DAY_MS;
}

struct replay_result replay_run(struct replay *replay, struct trace *trace, progress_fn *progress)
{
    const struct state *state = replay->state;
    struct replay_result result = {0};
    unsigned settled =
        STARTS_ALL; /* the kinds of pass that have found nothing to do since the last change */
    size_t told = 0;
    size_t next = 0;

    replay->runs = NEW_ARRAY(struct run, trace->count + 1);
    for (;;) {
        struct run *ending = tree_first(&replay->ends);
        int64_t pass_ms = settled == STARTS_ALL && !awaits_renewal(replay)
                              ? NEVER
                              : next_pass_ms(state, replay->now_ms);
        int64_t event_ms = MIN(ending ? ending->end_ms : NEVER,
                               next < trace->count ? 1000 * trace->jobs[next].submit_s : NEVER);
        int64_t patch_ms = patching_due_ms(&replay->patching, state);

        if ((replay->now_ms = MIN(MIN(event_ms, pass_ms), MAX(patch_ms, replay->now_ms))) == NEVER)
            break;
        for (; (ending = tree_first(&replay->ends)) && ending->end_ms == replay->now_ms;
             settled = 0)
            set_stopped(replay, ending);
        if (patch_nodes(&replay->patching, replay->state, &manager, replay->now_ms))
            settled = 0;
        for (; next < trace->count && 1000 * trace->jobs[next].submit_s == replay->now_ms;
             settled = 0)
            arrive(replay, trace, &trace->jobs[next++], &result.first_refusal);

        unsigned starts = starts_due(state, replay->now_ms - 1, replay->now_ms);

        settled = run_scheduler(replay, starts) ? starts : settled | starts;
        APPEND(result.samples, result.sample_count,
               ((struct sample){replay->now_ms / 1000, replay->busy_cpus,
                                state->job_counts[JOB_STATE__QUEUED]}));
        if (progress && replay->finished >= told + PROGRESS_JOBS)
            progress((told = replay->finished) + trace->skipped[NOT_ADMITTED], trace->count);
    }
    trace->skipped[NEVER_STARTED] = tree_count(&state->jobs);
    result.leaf_cpus = cpus_of_largest_leaf(replay);
    result.maintained_s = replay->patching.ended_ms / 1000;
    return result;
}
