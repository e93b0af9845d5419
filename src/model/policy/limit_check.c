#include "model/policy/limit_check.h"

#include "base/alloc.h"
#include "model/policy/limit_setting.h"
#include "model/policy/tally.h"
#include "model/resources/chunks.h"
#include "model/resources/needs.h"
#include "model/state/job_state.h"
#include "wire/object.h"

/* The jobs that one policy's limits are about. */
struct scope {
    Kind kind;
    const char *name;
    const struct limit_index *limits;
};

/* One party's jobs in one scope. */
struct load {
    struct scope scope;
    struct party party;
    struct tree_link link;
    const Limit **limits;
    size_t limit_count;
    int64_t running, waiting, unfinished;
    struct resources held;
    int32_t *on_node; /* NULL unless nodes are limited */
    int64_t nodes;
};

/* Yields the server, the queue and its limit sets, if they have limits. */
struct scopes {
    const struct state *state;
    const struct queue *queue;
    int given;
    struct list_item limitset;
    struct scope scope;
};

#define EACH_SCOPE(it, state_, queue_)                                                             \
    for (struct scopes it = {state_, queue_, 0, {(queue_)->record->limitsets}}; next_scope(&it);)

static bool next_scope(struct scopes *it)
{
    do {
        if (it->given == 0) {
            it->scope = (struct scope){KIND__SERVER, "", &it->state->limits};
        } else if (it->given == 1) {
            it->scope = (struct scope){KIND__QUEUE, it->queue->name, &it->queue->limits};
        } else if (next_item(&it->limitset)) {
            const struct limitset *set =
                tree_find(&it->state->limitsets, &(const char *){it->limitset.text});

            it->scope = (struct scope){KIND__LIMITSET, set->name, &set->limits};
        } else {
            return false;
        }
        it->given++;
    } while (tree_count(&it->scope.limits->entries) == 0);
    return true;
}

static bool is_unlimited(const struct state *state, const struct queue *queue)
{
    return !state->server->policy->n_limits && !queue->record->policy->n_limits &&
           !*queue->record->limitsets;
}

bool queue_has_limits(const struct state *state, const struct queue *queue, Limit__Rule rule)
{
    if (is_unlimited(state, queue))
        return false;
    EACH_SCOPE(it, state, queue)
    if (it.scope.limits->of_rule[rule] > 0)
        return true;
    return false;
}

static bool covers(const struct scope *scope, const struct queue *queue)
{
    if (scope->kind == KIND__LIMITSET)
        return list_has(queue->record->limitsets, scope->name);
    return scope->kind == KIND__SERVER || scope->limits == &queue->limits;
}

static int by_scope_and_party(const void *left, const void *right)
{
    const struct load *a = left;
    const struct load *b = right;
    int order = COMPARE(a->scope.kind, b->scope.kind);

    if (!order)
        order = strcmp(a->scope.name, b->scope.name);
    return order ? order : strcmp(a->party.text, b->party.text);
}

struct limit_check limit_check_new(const struct state *state)
{
    return (struct limit_check){state, TREE(struct load, link, by_scope_and_party)};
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

static void add_queue(struct load *load, const struct queue *queue)
{
    const struct tally *tally = tree_find(&queue->tallies, &(const char *){load->party.text});

    if (!tally)
        return;
    load->running += tally->jobs[JOB_STATE__RUNNING] + tally->jobs[JOB_STATE__EXITING];
    load->waiting += tally->jobs[JOB_STATE__QUEUED] + tally->jobs[JOB_STATE__HELD] +
                     tally->jobs[JOB_STATE__WAITING];
    for (int state = 0; state < LIVE_STATES; state++)
        load->unfinished += tally->jobs[state];
    resources_add(&load->held, &tally->held, 1);
    if (!load->on_node || tally->held.of[NCPUS] == 0)
        return;
    TREE_EACH (const struct job, job, &queue->running)
        if (party_has(load->party.text, record_of(job)))
            count_nodes(load, &job->fit, 1);
}

static struct load *load_of(struct limit_check *limit_check, const struct scope *scope,
                            const JobRecord *job, int which)
{
    const struct state *state = limit_check->state;
    struct load probe;

    probe.scope = *scope;
    party_of(job, which, &probe.party);

    struct load *load = tree_find(&limit_check->loads, &probe);

    if (load)
        return load;
    load = NEW(struct load);
    load->scope = *scope;
    party_of(job, which, &load->party);
    load->limits = limits_for(scope->limits, load->party.text, &load->limit_count);
    for (size_t i = 0; i < load->limit_count && !load->on_node; i++)
        if (is_on_nodes(load->limits[i]))
            load->on_node = NEW_ARRAY(int32_t, tree_count(&state->nodes));
    TREE_EACH (const struct queue, queue, &state->queues)
        if (load->limit_count > 0 && covers(scope, queue))
            add_queue(load, queue);
    tree_insert(&limit_check->loads, load);
    return load;
}

/* How many nodes the job would add to those that the party has. */
static int64_t new_nodes(const struct load *load, const JobRecord *job, const struct fit *fit)
{
    bool apart = job->needs->arrangement == ARRANGEMENT__SCATTER || job->needs->unit == UNIT__HOST;
    int64_t least = apart ? count_parts(job->needs) : 1;
    int64_t count = 0;

    if (!fit)
        return job->needs->exclusive ? least : least > load->nodes ? least - load->nodes : 0;
    EACH_PIECE (piece, fit)
        count += piece->opens && !load->on_node[piece->node->index];
    return count;
}

static struct breach measure(const struct load *load, const Limit *limit, const JobRecord *job,
                             const struct fit *fit)
{
    uint32_t slot = limit->amount->slot;

    if (limit->amount->consumable)
        return (struct breach){load, limit, load->held.of[slot],
                               needs_total(job->needs, fit).of[slot]};
    if (is_on_nodes(limit))
        return (struct breach){load, limit, load->nodes, new_nodes(load, job, fit), load->on_node};
    if (limit->rule == LIMIT__RULE__QUEUED)
        return (struct breach){load, limit, load->unfinished, job_weight(job)};
    if (limit->rule == LIMIT__RULE__WAITING)
        return (struct breach){load, limit, load->waiting, job_weight(job)};
    return (struct breach){load, limit, load->running, 1};
}

static bool load_allows(const struct load *load, Limit__Rule rule, const JobRecord *job,
                        const struct fit *fit, struct breach *breach)
{
    for (size_t i = 0; i < load->limit_count; i++) {
        if (load->limits[i]->rule != rule)
            continue;

        struct breach found = measure(load, load->limits[i], job, fit);

        if (found.asked > 0 && found.used + found.asked > found.limit->amount->number) {
            if (breach)
                *breach = found;
            return false;
        }
    }
    return true;
}

bool limits_allow(struct limit_check *limit_check, Limit__Rule rule, const struct job *job,
                  const struct fit *fit, struct breach *breach)
{
    if (is_unlimited(limit_check->state, job->queue))
        return true;
    EACH_SCOPE(it, limit_check->state, job->queue)
    for (int which = 0; which < PARTY_COUNT; which++)
        if (!load_allows(load_of(limit_check, &it.scope, record_of(job), which), rule,
                         record_of(job), fit, breach))
            return false;
    return true;
}

void limit_check_add(struct limit_check *limit_check, const struct job *job, const struct fit *fit,
                     int64_t times)
{
    if (is_unlimited(limit_check->state, job->queue))
        return;

    struct resources needs = needs_total(record_of(job)->needs, fit);

    EACH_SCOPE(it, limit_check->state, job->queue)
    {
        for (int which = 0; which < PARTY_COUNT; which++) {
            struct load *load = load_of(limit_check, &it.scope, record_of(job), which);

            load->running += times;
            resources_add(&load->held, &needs, times);
            if (load->on_node && fit)
                count_nodes(load, fit, times);
        }
    }
}

void tell_breach(struct text *to, const struct breach *breach)
{
    static const char *const states[] = {[LIMIT__RULE__RUN] = "running",
                                         [LIMIT__RULE__RUN_SOFT] = "running",
                                         [LIMIT__RULE__QUEUED] = "unfinished",
                                         [LIMIT__RULE__WAITING] = "waiting"};
    const struct scope *scope = &breach->load->scope;
    const char *party = breach->load->party.text;
    const Amount *amount = breach->limit->amount;

    if (*party == 'o')
        text_printf(to, "the overall ");
    else
        text_printf(to, "%s %s's ", *party == 'u' ? "user" : "group", party + 2);
    tell_limit_name(to, breach->limit);
    text_printf(to, " %s%s is %s, with %s ",
                scope->kind == KIND__SERVER  ? "on the server"
                : scope->kind == KIND__QUEUE ? "in queue "
                                             : "in limitset ",
                scope->name, show_typed(amount->type, amount->number).text,
                show_typed(amount->type, breach->used).text);
    if (*amount->name)
        text_printf(to, "in use, and the job needs %s more",
                    show_typed(amount->type, breach->asked).text);
    else
        text_printf(to, "%s", states[breach->limit->rule]);
    if (!*amount->name && breach->asked > 1)
        text_printf(to, ", and the array has %s", show_integer(breach->asked).text);
}
