#include "model/policy/limit_scope.h"

#include "model/resources/amount.h"

enum {
    OF_SERVER,
    OF_QUEUE,
    OF_LIMITSETS,
    OF_FIRST_QOS,
    OF_SECOND_QOS,
    OF_ASSOCIATIONS,
};

static bool limits_anything(const Policy *policy)
{
    return policy->n_limits || policy->n_maximum || policy->n_minimum || policy->n_budget;
}

bool has_no_scopes(const struct state *state, const struct queue *queue)
{
    const struct qos *normal = tree_first(&state->qos);
    const struct account *root = tree_first(&state->accounts);

    return !state->server->policy->n_limits && !queue->record->policy->n_limits &&
           !*queue->record->limitsets &&
           tree_count(&state->qos) + tree_count(&state->accounts) +
                   tree_count(&state->association_settings) ==
               2 &&
           !limits_anything(normal->record->policy) &&
           !limits_anything(root->settings.record->policy);
}

static struct scope qos_scope(const struct scopes *it, bool is_first)
{
    const struct qos *own = qos_of(it->state, it->job);
    const struct qos *qos = is_first == (own->record->overrides_queue_qos != 0)
                                ? own
                                : queue_qos_of(it->state, it->job);

    return qos ? (struct scope){KIND__QOS, qos->name, qos->record->policy, &qos->limits, qos}
               : (struct scope){0};
}

static struct scope association_scope(const struct association *association)
{
    const struct association_settings *settings = association->settings;

    if (!settings)
        return (struct scope){0};
    return (struct scope){*association->user ? KIND__ASSOCIATION : KIND__ACCOUNT, settings->name,
                          settings->record->policy, &settings->limits, .association = association};
}

/* Leaves a scope with no policy where there is none. Returns false after the last. */
static bool advance(struct scopes *it)
{
    const struct state *state = it->state;

    if (it->stage == OF_LIMITSETS && next_item(&it->limitset)) {
        const struct limitset *set =
            tree_find(&state->limitsets, &(const char *){it->limitset.text});

        it->scope = (struct scope){KIND__LIMITSET, set->name, set->record->policy, &set->limits};
        return true;
    }
    switch (it->stage++) {
    case OF_SERVER:
        it->scope = (struct scope){KIND__SERVER, "", state->server->policy, &state->limits};
        return true;
    case OF_QUEUE:
        it->scope = (struct scope){KIND__QUEUE, it->queue->name, it->queue->record->policy,
                                   &it->queue->limits};
        return true;
    case OF_LIMITSETS:
        it->scope = (struct scope){0};
        return it->job;
    case OF_FIRST_QOS:
        it->scope = qos_scope(it, true);
        return true;
    case OF_SECOND_QOS:
        it->scope = qos_scope(it, false);
        it->next = nearest_association(account_of(state, it->job), it->job->owner);
        return true;
    default:
        if (!it->next)
            return false;
        it->scope = association_scope(it->next);
        it->next = association_above(state, it->next);
        return true;
    }
}

bool scope_is_of_accounts(const struct scope *scope)
{
    return scope->qos || scope->association;
}

bool next_scope(struct scopes *it)
{
    while (advance(it))
        if (it->scope.policy &&
            (scope_is_of_accounts(&it->scope) ? limits_anything(it->scope.policy)
                                              : it->scope.policy->n_limits > 0))
            return true;
    return false;
}

bool scope_covers_queue(const struct scope *scope, const struct queue *queue)
{
    if (scope->kind == KIND__LIMITSET)
        return list_has(queue->record->limitsets, scope->name);
    return scope->kind != KIND__QUEUE || scope->limits == &queue->limits;
}

void tell_scope(struct text *to, const struct scope *scope)
{
    static const char *const nouns[] = {
        [KIND__SERVER] = "the server",  [KIND__QUEUE] = "queue ",
        [KIND__LIMITSET] = "limitset ", [KIND__QOS] = "QOS ",
        [KIND__ACCOUNT] = "account ",   [KIND__ASSOCIATION] = "association "};

    text_printf(to, "%s%s", nouns[scope->kind], scope->name);
}

const Amount *nearest_maximum(const struct state *state, const struct queue *queue,
                              const JobRecord *job, const char *resource)
{
    if (has_no_scopes(state, queue))
        return NULL;
    EACH_SCOPE (it, state, queue, job) {
        const Amount *most = amounts_find(AMOUNTS(it.scope.policy, maximum), resource);

        if (most && scope_is_of_accounts(&it.scope))
            return most;
    }
    return NULL;
}
