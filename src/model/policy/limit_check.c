#include "model/policy/limit_check.h"

#include "base/alloc.h"
#include "model/policy/bounds.h"
#include "model/policy/budget.h"
#include "model/resources/chunks.h"
#include "model/resources/needs.h"
#include "model/state/job_state.h"

/* One party's jobs in one scope. What an account allows each user is counted apart in each of the
 * accounts beneath it, as in Slurm. */
struct load {
    struct scope scope;
    int which;
    struct party party;
    const struct account *account; /* for that case; else NULL */
    struct tree_link link;
    const Limit **limits;
    size_t limit_count;
    int64_t running, waiting, unfinished;
    struct resources held;
    int32_t *on_node; /* NULL unless nodes are limited */
    int64_t nodes;
    struct cost promised; /* to jobs that have yet to start */
};

bool queue_has_limits(const struct state *state, const struct queue *queue, Limit__Rule rule)
{
    if (has_no_scopes(state, queue))
        return false;
    EACH_SCOPE (it, state, queue, NULL)
        if (it.scope.limits->of_rule[rule] > 0)
            return true;
    return false;
}

static int by_scope_and_party(const void *left, const void *right)
{
    const struct load *a = left;
    const struct load *b = right;
    int order = COMPARE((uintptr_t)a->scope.limits, (uintptr_t)b->scope.limits);

    if (!order)
        order = COMPARE((uintptr_t)a->account, (uintptr_t)b->account);
    return order ? order : strcmp(a->party.text, b->party.text);
}

struct limit_check limit_check_new(const struct state *state)
{
    return (struct limit_check){state, TREE(struct load, link, by_scope_and_party),
                                state->server->now_ms};
}

void limit_check_free(struct limit_check *limit_check)
{
    for (struct load *load; (load = tree_pop(&limit_check->loads)); free(load)) {
        free(load->limits);
        free(load->on_node);
    }
}

static bool is_on_nodes(const Limit *limit)
{
    return same(limit->amount->name, "nodect");
}

static void count_nodes(struct load *load, const struct fit *fit, int64_t times)
{
    EACH_PIECE (piece, fit) {
        int32_t *jobs = &load->on_node[piece->node->index];

        load->nodes -= *jobs > 0;
        *jobs += (int32_t)times * piece->opens;
        load->nodes += *jobs > 0;
    }
}

static void add_tally(struct load *load, const struct tally *tally)
{
    if (!tally)
        return;
    load->running += tally->jobs[JOB_STATE__RUNNING] + tally->jobs[JOB_STATE__EXITING];
    load->waiting += tally->jobs[JOB_STATE__QUEUED] + tally->jobs[JOB_STATE__HELD] +
                     tally->jobs[JOB_STATE__WAITING];
    for (int state = 0; state < LIVE_STATES; state++)
        load->unfinished += tally->jobs[state];
    resources_add(&load->held, &tally->held, 1);
}

static void add_tallies(const struct state *state, struct load *load)
{
    const char *party = load->party.text;
    const struct association *user =
        load->account ? find_association(load->account, party + 2) : NULL;

    if (load->account)
        add_tally(load, user ? user->tally : NULL);
    else if (load->scope.association)
        add_tally(load, load->scope.association->tally);
    else if (load->scope.qos)
        add_tally(load, tree_find(&load->scope.qos->tallies, &party));
    else
        TREE_EACH (const struct queue, queue, &state->queues)
            if (scope_covers_queue(&load->scope, queue))
                add_tally(load, tree_find(&queue->tallies, &party));
}

static bool counts_in(const struct state *state, const struct load *load, const struct job *job)
{
    const struct parties *parties = job->parties;
    const struct scope *scope = &load->scope;
    struct party party;

    party_of(record_of(job), load->which, &party);
    if (!same(party.text, load->party.text))
        return false;
    if (load->account)
        return parties->association->account == load->account;
    EACH_ASSOCIATION_UP (level, state, scope->association ? parties->association : NULL)
        if (level == scope->association)
            return true;
    return !scope_is_of_accounts(scope) ||
           (scope->qos && (parties->qos == scope->qos || parties->queue_qos == scope->qos));
}

static void find_nodes(const struct state *state, struct load *load)
{
    load->on_node = NEW_ARRAY(int32_t, tree_count(&state->nodes));
    TREE_EACH (const struct queue, queue, &state->queues) {
        if (load->running == 0 || !scope_covers_queue(&load->scope, queue))
            continue;
        TREE_EACH (const struct job, job, &queue->running)
            if (counts_in(state, load, job))
                count_nodes(load, &job->fit, 1);
    }
}

/* NULL if the scope limits nothing for that kind of party. */
static struct load *load_of(struct limit_check *limit_check, const struct scope *scope,
                            const JobRecord *job, int which)
{
    const struct state *state = limit_check->state;
    struct load probe; /* not zeroed, for its size */

    if (!scope->limits->of_party[which] && !(which == EVERYONE && scope->policy->n_budget))
        return NULL;
    probe.scope = *scope;
    probe.account = scope->association && which == ITS_USER ? account_of(state, job) : NULL;
    party_of(job, which, &probe.party);

    struct load *load = tree_find(&limit_check->loads, &probe);

    if (load)
        return load;
    load = NEW(struct load);
    *load = (struct load){*scope, which, .account = probe.account};
    party_of(job, which, &load->party);
    load->limits = limits_for(scope->limits, load->party.text, &load->limit_count);
    if (load->limit_count > 0)
        add_tallies(state, load);
    for (size_t i = 0; i < load->limit_count && !load->on_node; i++)
        if (is_on_nodes(load->limits[i]))
            find_nodes(state, load);
    tree_insert(&limit_check->loads, load);
    return load;
}

/* How many nodes the job would add to those that the party has. */
static int64_t new_nodes(const struct load *load, const JobRecord *job, const struct fit *fit)
{
    int64_t least = least_nodes(job->needs);
    int64_t count = 0;

    if (!fit)
        return job->needs->exclusive ? least : least > load->nodes ? least - load->nodes : 0;
    EACH_PIECE (piece, fit)
        count += piece->opens && !load->on_node[piece->node->index];
    return count;
}

/* One job on its way through its scopes. */
struct trial_of_job {
    struct limit_check *check;
    Limit__Rule rule;
    const struct job *job;
    const struct fit *fit;
    struct breach breach;
    struct applied_limit {
        Limit__Rule rule;
        const char *resource;
    } * applied; /* those for one job or one user that nearer scopes have set */
    size_t applied_count;
};

static bool is_overridden(struct trial_of_job *trial, Limit__Rule rule, const char *resource)
{
    for (size_t i = 0; i < trial->applied_count; i++)
        if (trial->applied[i].rule == rule && same(trial->applied[i].resource, resource))
            return true;
    APPEND(trial->applied, trial->applied_count, ((struct applied_limit){rule, resource}));
    return false;
}

static void measure(const struct trial_of_job *trial, const struct load *load, const Limit *limit,
                    struct breach *found)
{
    const JobRecord *job = record_of(trial->job);
    uint32_t slot = limit->amount->slot;

    *found = (struct breach){load->scope,   load->party.text, limit->rule,
                             limit->amount, load->running,    1};
    if (limit->amount->consumable) {
        found->used = load->held.of[slot];
        found->asked = job_held(trial->check->state, job, trial->fit).of[slot];
    } else if (is_on_nodes(limit)) {
        found->used = load->nodes;
        found->asked = new_nodes(load, job, trial->fit);
        found->on_node = load->on_node;
    } else if (limit->rule == LIMIT__RULE__QUEUED || limit->rule == LIMIT__RULE__WAITING) {
        found->used = limit->rule == LIMIT__RULE__QUEUED ? load->unfinished : load->waiting;
        found->asked = job_weight(job);
    }
}

static bool is_passed(const struct breach *breach)
{
    return breach->asked > 0 && breach->used + breach->asked > breach->limit->number;
}

static bool load_allows(struct trial_of_job *trial, const struct load *load)
{
    bool can_be_overridden = load->which == ITS_USER && scope_is_of_accounts(&load->scope);

    for (size_t i = 0; i < load->limit_count; i++) {
        const Limit *limit = load->limits[i];

        if (limit->rule != trial->rule ||
            (can_be_overridden && is_overridden(trial, limit->rule, limit->amount->name)))
            continue;
        measure(trial, load, limit, &trial->breach);
        if (is_passed(&trial->breach))
            return false;
    }
    return true;
}

/* A job with no walltime could cost anything. */
static struct cost whole_cost(const struct state *state, const struct job *job,
                              const struct fit *fit)
{
    Tariff tariff = tariff_for(state, record_of(job), job->queue, fit);

    return cost_of(&tariff, tariff.covered_s ? tariff.covered_s : NEVER);
}

static bool budgets_allow(struct trial_of_job *trial, const struct scope *scope)
{
    const struct usage *usage = scope->qos ? scope->qos->usage : scope->association->usage;
    const struct load *load = load_of(trial->check, scope, record_of(trial->job), EVERYONE);
    struct cost cost = whole_cost(trial->check->state, trial->job, trial->fit);
    const Policy *policy = scope->policy;
    int64_t now_ms = trial->check->now_ms;

    for (size_t i = 0; i < policy->n_budget; i++) {
        enum budget_unit unit = policy->budget[i]->slot;
        int64_t used_s = budget_spent_s(policy, usage, unit, now_ms) + usage->committed_s[unit] +
                         load->promised.seconds[unit];

        trial->breach = (struct breach){
            *scope,
            ALL_PARTIES,
            LIMIT__RULE__BUDGET,
            policy->budget[i],
            budget_period_at(policy, now_ms).is_open ? used_s : policy->budget[i]->number,
            record_of(trial->job)->walltime_s || !cost.seconds[unit] ? cost.seconds[unit]
                                                                     : NEVER / 2};
        if (is_passed(&trial->breach))
            return false;
    }
    return true;
}

static bool bounds_allow(struct trial_of_job *trial, const struct scope *scope, Limit__Rule rule,
                         struct amounts bounds)
{
    for (size_t i = 0; i < bounds.count; i++) {
        const Amount *bound = bounds.all[i];
        int64_t has = measure_held(trial->check->state, record_of(trial->job), trial->fit, bound);

        trial->breach = (struct breach){*scope, ALL_PARTIES, rule, bound, 0, has};
        if (!is_overridden(trial, rule, bound->name) &&
            (rule == LIMIT__RULE__JOB_MAX ? has > bound->number : has < bound->number))
            return false;
    }
    return true;
}

/* A suspended job has been through its bounds, and has its cost committed. */
static bool scope_allows(struct trial_of_job *trial, const struct scope *scope)
{
    const JobRecord *job = record_of(trial->job);
    bool is_start =
        trial->rule == LIMIT__RULE__RUN && scope_is_of_accounts(scope) && !job_holds_resources(job);

    if (trial->rule == LIMIT__RULE__BUDGET)
        return !scope->policy->n_budget || budgets_allow(trial, scope);

    if (is_start &&
        !(bounds_allow(trial, scope, LIMIT__RULE__JOB_MAX, AMOUNTS(scope->policy, maximum)) &&
          bounds_allow(trial, scope, LIMIT__RULE__JOB_MIN, AMOUNTS(scope->policy, minimum))))
        return false;
    for (int which = 0; which < PARTY_COUNT; which++) {
        const struct load *load = load_of(trial->check, scope, job, which);

        if (load && !load_allows(trial, load))
            return false;
    }
    return !is_start || !scope->policy->n_budget || budgets_allow(trial, scope);
}

bool limits_allow(struct limit_check *limit_check, Limit__Rule rule, const struct job *job,
                  const struct fit *fit, struct breach *breach)
{
    struct trial_of_job trial = {limit_check, rule, job, fit};
    bool allows = true;

    if (has_no_scopes(limit_check->state, job->queue))
        return true;
    EACH_SCOPE (it, limit_check->state, job->queue,
                rule == LIMIT__RULE__RUN_SOFT ? NULL : record_of(job))
        if (!(allows = scope_allows(&trial, &it.scope)))
            break;
    if (!allows && breach)
        *breach = trial.breach;
    free(trial.applied);
    return allows;
}

void limit_check_add(struct limit_check *limit_check, const struct job *job, const struct fit *fit,
                     int64_t times)
{
    const struct state *state = limit_check->state;

    if (has_no_scopes(state, job->queue))
        return;

    struct resources held = job_held(state, record_of(job), fit);

    EACH_SCOPE (it, state, job->queue, record_of(job)) {
        bool promises = it.scope.policy->n_budget && !job_holds_resources(record_of(job));
        struct cost cost = promises ? whole_cost(state, job, fit) : (struct cost){0};

        for (int which = 0; which < PARTY_COUNT; which++) {
            struct load *load = load_of(limit_check, &it.scope, record_of(job), which);

            if (!load)
                continue;
            load->running += times;
            resources_add(&load->held, &held, times);
            for (int unit = 0; unit < BUDGET_UNITS; unit++)
                load->promised.seconds[unit] += times * cost.seconds[unit];
            if (load->on_node && fit)
                count_nodes(load, fit, times);
        }
    }
}

bool breach_is_lasting(const struct breach *breach)
{
    return breach->rule == LIMIT__RULE__JOB_MIN || breach->asked > breach->limit->number;
}
