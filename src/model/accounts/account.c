#include "model/accounts/account.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/alloc.h"
#include "model/accounts/fair_share.h"

struct membership {
    const char *member;
    bool is_group;
    struct account *account; /* NULL comes before all */
    struct tree_link link;
};

static int by_member_and_account(const void *left, const void *right)
{
    const struct membership *a = left;
    const struct membership *b = right;
    int order = a->is_group != b->is_group ? COMPARE(a->is_group, b->is_group)
                                           : strcmp(a->member, b->member);

    return order ? order
                 : strcmp(a->account ? a->account->whole.usage->party : "",
                          b->account ? b->account->whole.usage->party : "");
}

struct tree memberships_new(void)
{
    return TREE(struct membership, link, by_member_and_account);
}

struct account *state_account(const struct state *state, const char *name)
{
    return tree_find(&state->accounts, &name);
}

/* Accounts are loaded by name, so a parent may come after its children. */
struct account *account_parent(const struct state *state, const struct account *account)
{
    const char *name = account->settings.record->parent;

    if (!account->parent && *name)
        account->whole.account->parent = state_account(state, name);
    return account->parent;
}

struct account *account_of(const struct state *state, const JobRecord *job)
{
    return state_account(state, *job->account ? job->account : ROOT_ACCOUNT);
}

bool account_is_within(const struct state *state, const struct account *account,
                       const struct account *top)
{
    while (account && account != top)
        account = account_parent(state, account);
    return account;
}

struct association *find_association(const struct account *account, const char *user)
{
    return tree_find(&account->users, &user);
}

struct association *association_for(struct state *state, struct account *account, const char *user)
{
    struct association *association = find_association(account, user);

    if (association)
        return association;

    char *party = format_string("%s:%s", account->whole.usage->party, user);

    association = NEW(struct association);
    *association =
        (struct association){copy_string(user), .account = account, .tally = NEW(struct tally),
                             .usage = usage_of(state, party)};
    tree_insert(&account->users, association);
    free(party);
    return association;
}

const struct association *nearest_association(const struct account *account, const char *user)
{
    const struct association *own = find_association(account, user);

    return own ? own : &account->whole;
}

struct association *association_above(const struct state *state,
                                      const struct association *association)
{
    struct account *account =
        *association->user ? association->account : account_parent(state, association->account);

    return account ? &account->whole : NULL;
}

struct account *split_association_name(const struct state *state, const char *name,
                                       const char **user)
{
    char *account_name = must(strndup(name, strcspn(name, ":")));
    struct account *account = state_account(state, account_name);

    *user = name + strlen(account_name) + (name[strlen(account_name)] == ':');
    free(account_name);
    return account;
}

static bool lists(const struct state *state, const struct account *account, const char *member,
                  bool is_group)
{
    return tree_find(&state->memberships,
                     &(struct membership){member, is_group, account->whole.account});
}

bool account_lists_user(const struct state *state, const struct account *account, const char *user)
{
    return lists(state, account, user, false);
}

bool account_has_member(const struct state *state, const struct account *account,
                        const Caller *caller)
{
    bool has =
        lists(state, account, caller->user, false) || lists(state, account, caller->group, true);

    for (size_t i = 0; i < caller->n_groups && !has; i++)
        has = lists(state, account, caller->groups[i], true);
    return has;
}

static struct account *first_listing(const struct state *state, const char *member, bool is_group)
{
    const struct membership *first =
        tree_at_least(&state->memberships, &(struct membership){member, is_group});

    return first && first->is_group == is_group && same(first->member, member) ? first->account
                                                                               : NULL;
}

struct account *default_account(const struct state *state, const Caller *caller)
{
    const struct user_settings *user = tree_find(&state->users, &caller->user);
    struct account *account = user ? state_account(state, user->record->default_account) : NULL;

    if (!account || !account_has_member(state, account, caller))
        account = first_listing(state, caller->user, false);
    if (!account)
        account = first_listing(state, caller->group, true);
    for (size_t i = 0; i < caller->n_groups && !account; i++)
        account = first_listing(state, caller->groups[i], true);
    return account;
}

void association_reset_usage(struct state *state, const struct association *association)
{
    usage_reset(state, association->usage);
    TREE_EACH (const struct account, account, &state->accounts) {
        if (*association->user || !account_is_within(state, account, association->account))
            continue;
        usage_reset(state, account->whole.usage);
        TREE_EACH (const struct association, user, &account->users)
            usage_reset(state, user->usage);
    }
}

/* Those who are in it through a group are known by what they have used. */
void account_added(struct state *state, void *object)
{
    struct account *account = object;
    char *party = format_string("a:%s", account->settings.name);
    char *prefix = format_string("%s:", party);

    account->users = TREE(struct association, link, by_text);
    account->whole = (struct association){"", .account = account, &account->settings,
                                          NEW(struct tally), usage_of(state, party)};
    for (const struct usage *usage = tree_after(&state->usages, &prefix);
         usage && starts_with(usage->party, prefix); usage = tree_after(&state->usages, usage))
        association_for(state, account, usage->party + strlen(prefix));
    free(party);
    free(prefix);
}

static void forget_members(struct state *state, struct account *account)
{
    while (account->membership_count > 0) {
        struct membership *membership = account->memberships[--account->membership_count];

        tree_remove(&state->memberships, membership);
        free((char *)membership->member);
        free(membership);
    }
}

static void add_members(struct state *state, struct account *account, const char *list,
                        bool are_groups)
{
    EACH_ITEM (member, list) {
        struct membership *membership = NEW(struct membership);

        *membership = (struct membership){copy_string(member.text), are_groups, account};
        tree_insert(&state->memberships, membership);
        APPEND(account->memberships, account->membership_count, membership);
        if (!are_groups)
            association_for(state, account, member.text);
    }
}

static void count_in_ancestors(const struct state *state, const struct account *account,
                               int64_t times)
{
    EACH_ASSOCIATION_UP (above, state, association_above(state, &account->whole)) {
        tally_add(above->tally, account->whole.tally, times);
        for (int unit = 0; unit < BUDGET_UNITS; unit++)
            above->usage->committed_s[unit] += times * account->whole.usage->committed_s[unit];
    }
}

/* Its jobs move with it to a new parent. What it has spent stays with the budgets that paid. */
void account_refresh(struct state *state, void *object)
{
    struct account *account = object;
    const AccountRecord *record = account->settings.record;
    uint64_t hash = XXH3_64bits_withSeed(record->members, strlen(record->members),
                                         XXH3_64bits(record->groups, strlen(record->groups)));

    if (account->parent && account->parent != state_account(state, record->parent)) {
        count_in_ancestors(state, account, -1);
        account->parent = NULL;
        count_in_ancestors(state, account, 1);
    }
    if (hash == account->members_hash)
        return;
    account->members_hash = hash;
    forget_members(state, account);
    add_members(state, account, record->members, false);
    add_members(state, account, record->groups, true);
}

/* Else a coordinator could clear a branch's past by deleting what is in it. */
void account_removing(struct state *state, void *object)
{
    struct account *account = object;
    struct usage *heir = account_parent(state, account)->whole.usage;

    forget_members(state, account);
    TREE_EACH (const struct association, user, &account->users)
        usage_delete(state, user->usage, heir);
    usage_delete(state, account->whole.usage, heir);
}

void account_free(struct state *state, void *object)
{
    struct account *account = object;

    forget_members(state, account);
    for (struct association *user; (user = tree_unravel(&account->users)); free(user)) {
        free((char *)user->user);
        free(user->tally);
    }
    free(account->whole.tally);
    free(account->memberships);
}

static void attach(struct state *state, const char *name,
                   const struct association_settings *settings)
{
    const char *user;
    struct account *account = split_association_name(state, name, &user);

    if (account) /* a dry run may copy settings whose account it has missed */
        association_for(state, account, user)->settings = settings;
}

void association_settings_added(struct state *state, void *settings)
{
    attach(state, ((struct association_settings *)settings)->name, settings);
}

void association_settings_removing(struct state *state, void *settings)
{
    attach(state, ((struct association_settings *)settings)->name, NULL);
}
