/* account.h - the tree of accounts, and who is in each.
 *
 * An association, as in Slurm, is an account as a whole or one user in it. Every job belongs to one
 * of the second kind, and counts in all those above it too. */
#pragma once

#include "model/accounts/tally.h"

#define ROOT_ACCOUNT "root"

enum {
    MAX_ACCOUNT_DEPTH = 32
};

/* What has been set for an association. Most users have nothing of their own. */
struct association_settings {
    const char *name;
    AccountRecord *record;
    struct tree_link link;
    struct limit_index limits;
};

struct association {
    const char *user; /* empty for the account as a whole */
    struct tree_link link;
    struct account *account;
    const struct association_settings *settings; /* may be NULL for a user */
    struct tally *tally;
    struct usage *usage; /* an account's own leaves out what is beneath it, but for budgets */
    struct tree_standing {
        double usage_ms;    /* with all beneath it */
        double shares_part; /* these two of the sums over its siblings */
        double usage_part;
        double factor; /* of a user: from 1 for the first down to nearly 0 */
    } standing;        /* see fair_tree.h */
};

struct account {
    struct association_settings settings;
    struct account *parent; /* read it with account_parent() */
    struct association whole;
    struct tree users; /* associations, by user */
    int64_t jobs;      /* unfinished, and booked to this very account */
    struct membership **memberships;
    size_t membership_count;
    uint64_t members_hash;
};

struct user_settings {
    const char *name;
    UserRecord *record;
    struct tree_link link;
};

struct tree memberships_new(void);

/* In any letter case. The first returns NULL if there is none, and the second NULL for root. */
struct account *state_account(const struct state *state, const char *name);
struct account *account_parent(const struct state *state, const struct account *account);

struct account *account_of(const struct state *state, const JobRecord *job);

/* Whether `account` is `top`, or lies beneath that. */
bool account_is_within(const struct state *state, const struct account *account,
                       const struct account *top);

/* The first returns NULL for a user who has never been in the account. */
struct association *find_association(const struct account *account, const char *user);
struct association *association_for(struct state *state, struct account *account, const char *user);

/* The user's if there is one yet, and else the account's: what holds for that holds for the user.
 */
const struct association *nearest_association(const struct account *account, const char *user);

struct association *association_above(const struct state *state,
                                      const struct association *association);

#define EACH_ASSOCIATION_UP(it, state, first)                                                      \
    for (const struct association *it = first; it; it = association_above(state, it))

/* Cuts ACCOUNT:USER in two. Returns NULL if there is no such account. */
struct account *split_association_name(const struct state *state, const char *name,
                                       const char **user);

bool account_lists_user(const struct state *state, const struct account *account, const char *user);
bool account_has_member(const struct state *state, const struct account *account,
                        const Caller *caller);

/* The one that has been set for the caller, or else the first by name that lists the caller, then
 * the caller's own group, then any other group. NULL if the caller is in none. */
struct account *default_account(const struct state *state, const Caller *caller);

/* Forgets what the association and all beneath it have used and spent. */
void association_reset_usage(struct state *state, const struct association *association);

/* For the catalog. */
void account_added(struct state *state, void *object);
void account_refresh(struct state *state, void *object);
void account_removing(struct state *state, void *object);
void account_free(struct state *state, void *object);
void association_settings_added(struct state *state, void *settings);
void association_settings_removing(struct state *state, void *settings);
