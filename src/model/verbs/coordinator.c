#include "model/verbs/coordinator.h"

#include <string.h>

#include "model/accounts/qos.h"
#include "model/policy/limit_setting.h"
#include "model/resources/amount.h"

static bool coordinates(const struct state *state, const Caller *caller,
                        const struct account *account)
{
    for (; account && !caller->on_node; account = account_parent(state, account))
        if (list_has(account->settings.record->coordinators, caller->user))
            return true;
    return false;
}

static struct outcome require_coordinator(const struct state *state, const Caller *caller,
                                          const struct account *account)
{
    if (coordinates(state, caller, account))
        return done();
    return refuse(STATUS__NOT_PERMITTED,
                  "only an operator or a coordinator of account %s may do that, and %s is neither",
                  account ? account->settings.name : ROOT_ACCOUNT, caller->user);
}

static bool only_changes_people(const Configure *request)
{
    for (size_t i = 0; i < request->n_settings; i++)
        if (!list_names("members,groups,coordinators", "", request->settings[i]->name))
            return false;
    return request->action == CONFIGURE__ACTION__SET;
}

struct outcome check_coordinators_request(const struct state *state, const Caller *caller,
                                          const Configure *request)
{
    const struct account *account = state_account(state, request->name);
    const struct user_settings *user = tree_find(&state->users, &request->name);
    const char *unused;

    if (request->kind == KIND__ASSOCIATION)
        return require_coordinator(state, caller,
                                   split_association_name(state, request->name, &unused));
    if (request->kind == KIND__ACCOUNT && account)
        return require_coordinator(
            state, caller, only_changes_people(request) ? account : account_parent(state, account));
    if (request->kind == KIND__USER && user && !same(user->name, caller->user))
        return require_coordinator(state, caller,
                                   state_account(state, user->record->default_account));
    return done();
}

static struct outcome refuse_looser(const struct association *above, const char *what,
                                    const char *member)
{
    return refuse(STATUS__NOT_PERMITTED,
                  "a coordinator cannot give more %s%s than account %s has; ask an operator", what,
                  member, above->account->settings.name);
}

/* Limits for one job or one user override those above them. All others add to those. */
static struct outcome check_no_looser(const struct state *state, const struct association *above,
                                      const Policy *policy)
{
    EACH_ASSOCIATION_UP (level, state, above) {
        const Policy *theirs = level->settings->record->policy;

        for (size_t i = 0; i < policy->n_maximum; i++) {
            const Amount *most = amounts_find(AMOUNTS(theirs, maximum), policy->maximum[i]->name);

            if (most && policy->maximum[i]->number > most->number)
                return refuse_looser(level, "resources_max.", most->name);
        }
        for (size_t i = 0; i < policy->n_limits * theirs->n_limits; i++) {
            const Limit *own = policy->limits[i / theirs->n_limits],
                        *most = theirs->limits[i % theirs->n_limits];

            if (*own->party == 'u' && *most->party == 'u' && own->rule == most->rule &&
                same(own->amount->name, most->amount->name) &&
                own->amount->number > most->amount->number)
                return refuse_looser(level, "to one user", "");
        }
    }
    return done();
}

/* What an operator has granted beneath them may stay. */
static struct outcome check_branch(const struct state *state, const Caller *caller,
                                   const struct account *above,
                                   const struct association_settings *before,
                                   const AccountRecord *draft)
{
    struct outcome outcome = require_coordinator(state, caller, above);

    if (refused(&outcome))
        return outcome;
    EACH_ITEM (item, draft->qos)
        if (*item.text != '-' && !(before && list_has(before->record->qos, item.text)) &&
            !may_use_qos(state, &above->whole, item.text + (*item.text == '+')))
            return refuse_looser(&above->whole, "QOS", "");
    return check_no_looser(state, &above->whole, draft->policy);
}

struct outcome check_coordinators_draft(const struct state *state, const Caller *caller, Kind kind,
                                        const void *object, const void *draft)
{
    const AccountRecord *record = draft;
    const UserRecord *user = draft;
    const char *unused;

    if (kind == KIND__USER)
        return same(user->name, caller->user)
                   ? done()
                   : require_coordinator(state, caller,
                                         state_account(state, user->default_account));
    if (kind == KIND__ASSOCIATION)
        return check_branch(state, caller, split_association_name(state, record->name, &unused),
                            object, record);
    if (object && !coordinates(state, caller, account_parent(state, object)))
        return done(); /* only its people have changed */
    return check_branch(state, caller, state_account(state, record->parent), object, record);
}
