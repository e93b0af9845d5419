#include "model/verbs/account_consistency.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"

enum {
    MAX_QOS = 1000
};

static struct outcome refuse_unknown_account(const char *name)
{
    return refuse(STATUS__UNKNOWN_ACCOUNT, "there is no account %.64s; create it first", name);
}

static bool check_user_name(const char *name, struct error *error)
{
    return (*name && strlen(name) <= MAX_USER_LENGTH && is_printable(name) &&
            !strpbrk(name, " ,:")) ||
           fail(error, "\"%.64s\" is no user's name", name);
}

bool check_object_name(const struct state *state, Kind kind, const char *name, struct error *error)
{
    const char *user;

    if (kind == KIND__USER)
        return check_user_name(name, error);
    if (kind != KIND__ASSOCIATION)
        return check_name(name, error);

    const struct account *account = split_association_name(state, name, &user);

    if (!account || !starts_with(name, account->settings.name))
        return fail(error, "\"%.64s\" is not ACCOUNT:USER for an account that exists", name);
    return check_user_name(user, error);
}

struct outcome check_qos_exist(const struct state *state, const char *list)
{
    EACH_ITEM (item, list) {
        const char *name = item.text + (*item.text == '+' || *item.text == '-');

        if (!state_qos(state, name))
            return refuse(STATUS__UNKNOWN_QOS, "there is no QOS %.64s; create it first", name);
    }
    return done();
}

static struct outcome check_parties(const Policy *policy, const char *letters, const char *examples)
{
    for (size_t i = 0; i < policy->n_limits; i++)
        if (!strchr(letters, *policy->limits[i]->party))
            return refuse(STATUS__BAD_VALUE, "a limit here is for %s, and not for %s", examples,
                          policy->limits[i]->party);
    return done();
}

struct outcome check_association(const struct state *state, const AccountRecord *draft)
{
    struct outcome outcome =
        check_parties(draft->policy, "uo", "u:USER, u:" GENERIC " or " ALL_PARTIES);

    if (!refused(&outcome))
        outcome = check_qos_exist(state, draft->qos);
    if (!refused(&outcome) && *draft->default_qos && !state_qos(state, draft->default_qos))
        return refuse(STATUS__UNKNOWN_QOS, "there is no QOS %.64s; create it first",
                      draft->default_qos);
    return outcome;
}

static int depth_beneath(const struct state *state, const struct account *account,
                         const struct account *top)
{
    int depth = 0;

    for (; account && account != top; depth++)
        account = account_parent(state, account);
    return account ? depth : -1;
}

static int height_of(const struct state *state, const struct account *top)
{
    int height = 0;

    TREE_EACH (const struct account, account, &state->accounts) {
        int depth = depth_beneath(state, account, top);

        height = MAX(height, depth);
    }
    return height;
}

struct outcome check_account(const struct state *state, const struct account *account,
                             AccountRecord *draft)
{
    const struct account *parent = state_account(state, draft->parent);
    const struct account *root = state_account(state, ROOT_ACCOUNT);

    if (account == root)
        return *draft->parent ? refuse(STATUS__BAD_VALUE, ROOT_ACCOUNT " has no parent")
                              : check_association(state, draft);
    if (!parent)
        return refuse_unknown_account(draft->parent);
    if (account && account_is_within(state, parent, account))
        return refuse(STATUS__BAD_VALUE, "account %s would lie beneath itself", draft->name);
    if ((!account || account_parent(state, account) != parent) &&
        depth_beneath(state, parent, root) + (account ? height_of(state, account) : 0) >=
            MAX_ACCOUNT_DEPTH)
        return refuse(STATUS__TOO_LARGE, "the tree of accounts would be over %d deep",
                      MAX_ACCOUNT_DEPTH);
    wire_set(&draft->parent, parent->settings.name);
    return check_association(state, draft);
}

struct outcome check_user(const struct state *state, const UserRecord *draft)
{
    const struct account *account = state_account(state, draft->default_account);

    if (*draft->default_account && !account)
        return refuse_unknown_account(draft->default_account);
    if (account && !*account->settings.record->groups &&
        !account_lists_user(state, account, draft->name))
        return done_but("that default has no effect until %s is in account %s", draft->name,
                        account->settings.name);
    return done();
}

/* Whether one in the list is that QOS, or preempts it by way of others. */
static bool leads_to(const struct state *state, const char *list, const char *name, bool *is_seen)
{
    EACH_ITEM (item, list) {
        const struct qos *qos = state_qos(state, item.text);
        bool *seen = qos ? &is_seen[tree_count_before(&state->qos, qos)] : NULL;

        if (same_ignoring_case(item.text, name))
            return true;
        if (!seen || *seen)
            continue;
        *seen = true;
        if (leads_to(state, qos->record->preempts, name, is_seen))
            return true;
    }
    return false;
}

struct outcome check_qos(const struct state *state, const QosRecord *draft)
{
    bool is_seen[MAX_QOS] = {false};

    if (!state_qos(state, draft->name) && tree_count(&state->qos) == MAX_QOS)
        return refuse(STATUS__TOO_LARGE, "a site has at most %d QOS; delete one first", MAX_QOS);
    if (leads_to(state, draft->preempts, draft->name, is_seen))
        return refuse(STATUS__BAD_VALUE, "QOS %s would preempt itself, or one that preempts it",
                      draft->name);

    struct outcome outcome = check_qos_exist(state, draft->preempts);

    return refused(&outcome)
               ? outcome
               : check_parties(draft->policy, "uao",
                               "u:USER, a:ACCOUNT, either with " GENERIC ", or " ALL_PARTIES);
}

struct outcome check_account_deletion(const struct state *state, const struct account *account)
{
    const char *name = account->settings.name;

    if (!account_parent(state, account))
        return refuse(STATUS__BAD_VALUE, "the account " ROOT_ACCOUNT " always exists");
    if (account->jobs > 0)
        return refuse(STATUS__BUSY, "account %s has jobs; let them end first", name);
    TREE_EACH (const struct account, other, &state->accounts)
        if (account_parent(state, other) == account)
            return refuse(STATUS__BUSY, "account %s is the parent of %s; move or delete that first",
                          name, other->settings.name);
    return done();
}

static bool names_qos(const char *list, const char *name)
{
    return list_names(list, "", name) || list_names(list, "+", name) || list_names(list, "-", name);
}

static struct outcome refuse_named_qos(const struct qos *qos, const char *noun, const char *name)
{
    return refuse(STATUS__BUSY, "%s %s names QOS %s; take it out there first", noun, name,
                  qos->name);
}

struct outcome check_qos_deletion(const struct state *state, const struct qos *qos)
{
    const struct tree *trees[] = {&state->accounts, &state->association_settings};

    if (same(qos->name, NORMAL_QOS))
        return refuse(STATUS__BAD_VALUE, "the QOS " NORMAL_QOS " always exists");
    if (qos->jobs > 0)
        return refuse(STATUS__BUSY, "QOS %s has jobs; let them end first", qos->name);
    ARRAY_EACH (tree, trees)
        TREE_EACH (const struct association_settings, settings, *tree)
            if (names_qos(settings->record->qos, qos->name) ||
                names_qos(settings->record->default_qos, qos->name))
                return refuse_named_qos(qos, tree == trees ? "account" : "association",
                                        settings->name);
    TREE_EACH (const struct queue, queue, &state->queues)
        if (names_qos(queue->record->qos, qos->name) ||
            names_qos(queue->record->allowed_qos, qos->name))
            return refuse_named_qos(qos, "queue", queue->name);
    TREE_EACH (const struct qos, other, &state->qos)
        if (names_qos(other->record->preempts, qos->name))
            return refuse_named_qos(qos, "QOS", other->name);
    return done();
}
