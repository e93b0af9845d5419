#include "agent/agent.h"

#include <sys/param.h>

#include "agent/devices.h"
#include "agent/diagnosis.h"
#include "base/alloc.h"
#include "base/log.h"
#include "base/version.h"
#include "wire/ability.h"

enum {
    RETRY_MS = 5000,
    STEPS_MS = 500, /* between batches */
};

struct agent {
    struct uplink *uplink;
    struct subscriber subscriber;
    struct spool *spool;
    struct diagnosis *diagnosis;
    Machine *machine;
    int64_t abilities, tmp_disk_bytes;
    const char *address;
    const Gpus *gpus; /* NULL while they are only numbers */
    bool has_had_gpus;
    struct tree attempts;
    uint64_t plans_seen, launches;
    /* Until this leader's term is stored in the spool, no attempt is started or forgotten.
     * Otherwise, after a restart of the agent, an older leader could start an attempt again that
     * this leader has had forgotten. */
    bool has_term;
    struct error term_trouble;
    struct timer retry, next_steps;

    const Launch *local;
    order_fn *maintain; /* may be NULL */
    void *maintainer;
    uint64_t order_taken, order_done;
    struct error order_failure;
};

static int by_attempt(const void *left, const void *right)
{
    const struct attempt *a = left;
    const struct attempt *b = right;

    return a->job_id != b->job_id ? COMPARE(a->job_id, b->job_id) : COMPARE(a->number, b->number);
}

static struct attempt *add_attempt(void *context, uint64_t job_id, int64_t number)
{
    struct agent *agent = context;
    struct attempt *attempt = NEW(struct attempt);

    *attempt = (struct attempt){job_id, number};
    tree_insert(&agent->attempts, attempt);
    return attempt;
}

static void forget(struct agent *agent, struct attempt *attempt)
{
    spool_forget(agent->spool, attempt);
    tree_remove(&agent->attempts, attempt);
    wire_free(attempt->crew);
    wire_free(attempt->terms);
    wire_free(attempt->ending);
    free(attempt);
}

static AttemptReport report_of(const struct attempt *attempt)
{
    return (AttemptReport){PROTOBUF_C_MESSAGE_INIT(&attempt_report__descriptor), attempt->job_id,
                           attempt->number, attempt->is_withheld ? NULL : attempt->ending,
                           attempt->launch_failed};
}

/* They go before its ending, on the same link, and so are stored if that is. */
static void report_steps(struct agent *agent, struct attempt *attempt)
{
    for (StepBatch *steps; attempt->may_have_steps && agent->uplink->leader &&
                           (steps = spool_steps(agent->spool, attempt));
         wire_free(steps)) {
        steps->job_id = attempt->job_id;
        steps->attempt = attempt->number;
        uplink_send(agent->uplink, &MESSAGE(STEPS, steps, steps));
    }
}

static void report_all_steps(void *context)
{
    struct agent *agent = context;

    TREE_EACH (struct attempt, attempt, &agent->attempts) {
        report_steps(agent, attempt);
        if (attempt->may_have_steps)
            timer_within(&agent->next_steps, STEPS_MS);
    }
}

void agent_follow_steps(struct agent *agent, struct attempt *attempt)
{
    attempt->may_have_steps = true;
    timer_within(&agent->next_steps, STEPS_MS);
}

static void report_ending(void *context, struct attempt *attempt)
{
    struct agent *agent = context;
    AttemptReport report = report_of(attempt);

    report_steps(agent, attempt);
    uplink_send(agent->uplink, &MESSAGE(ENDED, ended, &report));
}

static void on_ended(void *context, struct attempt *attempt)
{
    struct agent *agent = context;

    if (attempt->order == ORDER_KILL && agent->has_term)
        forget(agent, attempt);
    else
        diagnosis_consider(agent->diagnosis, attempt);
}

static void order(struct agent *agent, struct attempt *attempt, enum order order)
{
    if (!attempt->ending && attempt->order != order && attempt->order != ORDER_KILL) {
        attempt->order = order;
        spool_order(agent->spool, attempt);
    }
}

static struct attempt *attempt_for(const struct agent *agent, const PlannedAttempt *planned)
{
    return tree_find(&agent->attempts, &(struct attempt){planned->job_id, planned->attempt});
}

static Crew *crew_with_pass(const struct agent *agent, const Crew *crew)
{
    struct loop *loop = agent->uplink->host->loop;
    uint64_t pass[] = {loop_random(loop), loop_random(loop)};
    Crew own = *crew;

    own.pass = lend_bytes((struct bytes){(const uint8_t *)pass, sizeof pass});
    return wire_copy(&own);
}

static void begin(struct agent *agent, const PlannedAttempt *planned)
{
    struct attempt *attempt = add_attempt(agent, planned->job_id, planned->attempt);
    struct error why;
    Terms *terms = wire_copy(planned->terms);
    bool has_devices = !planned->stop && assign_devices(&agent->attempts, planned->launch,
                                                        agent->gpus, agent->local, terms);

    attempt->terms = terms;
    attempt->last_plan = agent->plans_seen;
    if (!has_devices || !agent->has_term) {
        attempt->ending = lost_ending(planned->stop ? "it was stopped before it began"
                                      : has_devices ? agent->term_trouble.text
                                                    : "its node has just lost a GPU");
        report_ending(agent, attempt);
        return;
    }
    attempt->serial = ++agent->launches;
    attempt->crew = planned->launch->crew ? crew_with_pass(agent, planned->launch->crew) : NULL;
    if (!spool_start(agent->spool, attempt, planned->launch, &why)) {
        attempt->ending = lost_ending(why.text);
        attempt->suspicion = SUSPICION__NODE_FAILED;
        diagnosis_consider(agent->diagnosis, attempt);
    }
}

/* Terms that cannot be written now are tried again with the next plan. */
static void revise(struct agent *agent, struct attempt *attempt, const Terms *planned)
{
    Terms *before = attempt->terms;
    Terms merged = *planned;

    if (attempt->ending || !before)
        return;
    merged.cpus = before->cpus;
    merged.n_cpus = before->n_cpus;
    merged.gpus = before->gpus;
    merged.n_gpus = before->n_gpus;
    merged.found_gpus = before->found_gpus;
    merged.n_found_gpus = before->n_found_gpus;
    merged.other_devices = before->other_devices;
    merged.n_other_devices = before->n_other_devices;
    merged.node_ngpus = before->node_ngpus;
    if (wire_equal(&merged, before))
        return;

    Terms *after = wire_copy(&merged);

    if (before->suspended && !after->suspended)
        reassign_cpus(&agent->attempts, after);
    attempt->terms = after;
    if (!spool_review(agent->spool, attempt))
        attempt->terms = before;
    wire_free(attempt->terms == after ? before : after);
}

static void follow(struct agent *agent, const PlannedAttempt *planned)
{
    struct attempt *attempt = attempt_for(agent, planned);

    if (attempt) {
        revise(agent, attempt, planned->terms);
        if (planned->stop)
            order(agent, attempt, ORDER_STOP);
    } else if (planned->stop || (planned->launch && planned->launch->job)) {
        begin(agent, planned); /* else its launch comes with a later plan */
    }
}

/* The heads have recorded the end of each attempt that the plan leaves out, or have given up on
 * it. */
static void drop_unplanned(struct agent *agent)
{
    for (struct attempt *next, *attempt = tree_first(&agent->attempts); attempt; attempt = next) {
        next = tree_after(&agent->attempts, attempt);
        if (attempt->last_plan == agent->plans_seen)
            continue;
        if (!attempt->ending)
            order(agent, attempt, ORDER_KILL);
        else if (agent->has_term)
            forget(agent, attempt);
    }
}

static bool is_well_formed(const Plan *plan)
{
    for (size_t i = 0; i < plan->n_attempts; i++)
        if (!plan->attempts[i]->terms)
            return false;
    return true;
}

/* Those that give up their CPUs come first, so that the others can have them. */
static void on_plan(void *context, const Message *message)
{
    struct agent *agent = context;
    const Plan *plan = message->plan;

    if (message->kind_case != MESSAGE__KIND_PLAN || !same(plan->boot, agent->machine->boot) ||
        !is_well_formed(plan))
        return;
    agent->plans_seen++;
    for (size_t i = 0; i < plan->n_attempts; i++) {
        struct attempt *attempt = attempt_for(agent, plan->attempts[i]);

        if (attempt)
            attempt->last_plan = agent->plans_seen;
        if (attempt && plan->attempts[i]->terms->suspended)
            follow(agent, plan->attempts[i]);
    }
    drop_unplanned(agent);
    for (size_t i = 0; i < plan->n_attempts; i++)
        follow(agent, plan->attempts[i]);
    if (plan->order && plan->order->number != agent->order_taken && agent->maintain) {
        agent->order_taken = plan->order->number;
        agent->maintain(agent->maintainer, plan->order);
    }
}

static void record_term(struct agent *agent)
{
    agent->has_term = spool_save_term(agent->spool, agent->uplink->term, &agent->term_trouble);
    timer_stop(&agent->retry);
    if (agent->has_term)
        return;
    agent->term_trouble.text[MAX_FAULT_BYTES] = '\0';
    log_line("%s; this node stays out of service until it can",
             make_printable(agent->term_trouble.text));
    timer_set(&agent->retry, RETRY_MS);
}

static void report_all(void *context)
{
    struct agent *agent = context;
    AttemptReport *reports = NEW_ARRAY(AttemptReport, tree_count(&agent->attempts));
    AgentRecord self = AGENT_RECORD__INIT;
    Report report = REPORT__INIT;

    record_term(agent);
    report_all_steps(agent);
    self.address = lend(agent->address);
    self.gpu_types = gpu_types_in(agent->gpus);
    self.socket_gpus =
        gpus_at_sockets(agent->gpus, agent->local, agent->machine->sockets, &self.n_socket_gpus);
    self.order_done = agent->order_done;
    self.order_failure = agent->order_failure.text;
    self.release = MUSTER_VERSION;
    self.abilities = agent->abilities;
    self.tmp_disk_bytes = agent->tmp_disk_bytes;
    self.fault =
        lend(agent->has_term ? diagnosis_fault(agent->diagnosis) : agent->term_trouble.text);
    report.agent = &self;
    report.machine = agent->machine;
    report.attempts = NEW_ARRAY(AttemptReport *, tree_count(&agent->attempts));
    TREE_EACH (const struct attempt, attempt, &agent->attempts) {
        reports[report.n_attempts] = report_of(attempt);
        report.attempts[report.n_attempts] = &reports[report.n_attempts];
        report.n_attempts++;
    }
    uplink_send(agent->uplink, &MESSAGE(REPORT, report, &report));
    free(self.gpu_types);
    free(self.socket_gpus);
    free(report.attempts);
    free(reports);
}

static void on_new_leader(void *context)
{
    struct agent *agent = context;

    TREE_EACH (struct attempt, attempt, &agent->attempts)
        attempt->steps_told = 0;
    report_all(agent);
}

const struct tree *agent_attempts(const struct agent *agent)
{
    return &agent->attempts;
}

void agent_set_address(struct agent *agent, const char *address)
{
    agent->address = address;
    agent->abilities |= ABILITY_STEPS;
}

void agent_set_tmp_disk(struct agent *agent, int64_t bytes)
{
    agent->tmp_disk_bytes = bytes;
}

void agent_set_gpus(struct agent *agent, const Gpus *found)
{
    int64_t configured = agent->uplink->host->config.ngpus, count = (int64_t)found->n_all;

    agent->has_had_gpus |= count > 0 && count >= configured;
    agent->gpus = agent->has_had_gpus ? found : NULL;
    agent->machine->ngpus = !configured ? count : agent->gpus ? MIN(configured, count) : configured;
    if (agent->uplink->leader)
        report_all(agent);
}

void agent_take_orders(struct agent *agent, order_fn *maintain, void *context)
{
    agent->maintain = maintain;
    agent->maintainer = context;
}

void agent_report_order(struct agent *agent, uint64_t number, const char *failure)
{
    agent->order_done = number;
    error_set(&agent->order_failure, "%.*s", MAX_FAULT_BYTES, failure ? failure : "");
    if (agent->uplink->leader)
        report_all(agent);
}

void agent_probe(struct agent *agent)
{
    diagnosis_probe(agent->diagnosis);
}

void agent_set_sickness(struct agent *agent, const char *sickness)
{
    wire_set(&agent->machine->sickness, sickness);
    if (agent->uplink->leader)
        report_all(agent);
}

struct agent *agent_start(struct uplink *uplink, Machine *machine, const Launch *local,
                          struct error *error)
{
    static const struct spool_handlers handlers = {add_attempt, on_ended};
    static const struct diagnosis_handlers verdicts = {report_ending, report_all};
    struct agent *agent = NEW(struct agent);

    *agent = (struct agent){
        .uplink = uplink,
        .subscriber = {agent, on_new_leader, on_plan},
        .address = "",
        .machine = machine,
        .local = local,
        .abilities = ABILITY_PROBE | ABILITY_SLURM | ABILITY_STAGE |
                     (same(machine->confinement, "cgroup") ? ABILITY_FREEZE : 0),
        .attempts = TREE(struct attempt, link, by_attempt),
    };
    timer_init(&agent->retry, uplink->host->loop, report_all, agent);
    timer_init(&agent->next_steps, uplink->host->loop, report_all_steps, agent);
    uplink_subscribe(uplink, &agent->subscriber);
    agent->spool = spool_open(uplink->host, local, &handlers, agent, error);
    if (!agent->spool)
        return NULL;
    wire_set(&machine->boot, spool_boot(agent->spool));
    uplink->term = spool_term(agent->spool);
    agent->diagnosis =
        diagnosis_new(uplink->host->loop, agent->spool, &agent->attempts, &verdicts, agent);
    TREE_EACH (struct attempt, attempt, &agent->attempts) {
        attempt->may_have_steps = attempt->crew;
        if (attempt->ending)
            diagnosis_consider(agent->diagnosis, attempt);
    }
    return agent;
}
