#include "model/accounts/fair_tree.h"

#include <math.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "model/accounts/fair_share.h"

struct siblings {
    struct association **all;
    size_t count;
};

struct tree_ranking {
    const struct state *state;
    struct siblings *children; /* for each account, in the order of their names */
    size_t users, ranked;
    size_t rank;  /* of the last user, counted from the first's 0 */
    bool is_tied; /* the next user with that one */
};

int64_t association_shares(const struct association *association)
{
    return association->settings ? association->settings->record->shares : 1;
}

bool takes_parents_shares(const struct association *association)
{
    return association->settings && association->settings->record->shares_from_parent;
}

bool association_is_live(const struct state *state, const struct association *association)
{
    bool is_live = association->usage->record->as_of_ms;

    for (int job_state = 0; job_state < LIVE_STATES; job_state++)
        is_live |= association->tally->jobs[job_state] > 0;
    return is_live || account_lists_user(state, association->account, association->user);
}

double level_fair_share(const struct association *association)
{
    const struct tree_standing *standing = &association->standing;

    if (takes_parents_shares(association))
        return INFINITY;
    if (standing->shares_part == 0)
        return 0;
    return standing->usage_part > 0 ? standing->shares_part / standing->usage_part : INFINITY;
}

/* The children of an account that takes its parent's shares compete among that parent's. */
static struct siblings *children_of(const struct tree_ranking *ranking,
                                    const struct account *account)
{
    while (takes_parents_shares(&account->whole) && account_parent(ranking->state, account))
        account = account->parent;
    return &ranking->children[tree_count_before(&ranking->state->accounts, account)];
}

static void gather(struct tree_ranking *ranking, struct account *account, int64_t now_ms)
{
    const struct state *state = ranking->state;
    struct siblings *children = children_of(ranking, account);
    double usage_ms = (double)usage_core_ms(state, account->whole.usage, now_ms);

    TREE_EACH (struct association, user, &account->users) {
        if (!association_is_live(state, user))
            continue;
        user->standing.usage_ms = (double)usage_core_ms(state, user->usage, now_ms);
        usage_ms += user->standing.usage_ms;
        APPEND(children->all, children->count, user);
        ranking->users++;
    }
    for (struct account *above = account; above; above = account_parent(state, above))
        above->whole.standing.usage_ms += usage_ms;
    if (account->parent && !takes_parents_shares(&account->whole)) {
        struct siblings *siblings = children_of(ranking, account->parent);

        APPEND(siblings->all, siblings->count, &account->whole);
    }
}

static void divide(const struct siblings *children, double usage_ms)
{
    double shares = 0;

    for (size_t i = 0; i < children->count; i++)
        shares += takes_parents_shares(children->all[i])
                      ? 0
                      : (double)association_shares(children->all[i]);
    for (size_t i = 0; i < children->count; i++) {
        struct association *child = children->all[i];

        child->standing.shares_part = shares > 0 ? (double)association_shares(child) / shares : 0;
        child->standing.usage_part = usage_ms > 0 ? child->standing.usage_ms / usage_ms : 0;
    }
}

/* Among equals, users come first. */
static int most_deserving_first(const void *left, const void *right)
{
    const struct association *a = *(struct association *const *)left;
    const struct association *b = *(struct association *const *)right;
    int order = COMPARE(level_fair_share(b), level_fair_share(a));

    return order ? order : COMPARE(!*a->user, !*b->user);
}

static void rank_user(struct tree_ranking *ranking, struct association *user)
{
    ranking->rank = ranking->is_tied ? ranking->rank : ranking->ranked;
    ranking->ranked++;
    user->standing.factor = (double)(ranking->users - ranking->rank) / (double)ranking->users;
}

/* Accounts that are tied have their children ranked together. A user who is tied with an account
 * has the rank of its first user. */
static void rank_level(struct tree_ranking *ranking, const struct siblings *level)
{
    if (level->count)
        qsort(level->all, level->count, sizeof *level->all, most_deserving_first);
    for (size_t i = 0; i < level->count;) {
        double tie = level_fair_share(level->all[i]);
        struct siblings merged = {0};

        for (; i < level->count && level_fair_share(level->all[i]) == tie; i++) {
            struct association *next = level->all[i];
            const struct siblings *children =
                *next->user ? NULL : children_of(ranking, next->account);

            for (size_t j = 0; children && j < children->count; j++)
                APPEND(merged.all, merged.count, children->all[j]);
            if (!children) {
                rank_user(ranking, next);
                ranking->is_tied = true;
            }
        }
        rank_level(ranking, &merged);
        ranking->is_tied = false;
        free(merged.all);
    }
}

size_t fair_tree_rank(const struct state *state, int64_t now_ms)
{
    size_t accounts = tree_count(&state->accounts), i = 0;
    struct tree_ranking ranking = {state, NEW_ARRAY(struct siblings, accounts)};

    TREE_EACH (struct account, account, &state->accounts)
        account->whole.standing = (struct tree_standing){0};
    TREE_EACH (struct account, account, &state->accounts)
        gather(&ranking, account, now_ms);
    TREE_EACH (const struct account, account, &state->accounts)
        divide(&ranking.children[i++], account->whole.standing.usage_ms);
    rank_level(&ranking, children_of(&ranking, state_account(state, ROOT_ACCOUNT)));
    while (i-- > 0)
        free(ranking.children[i].all);
    free(ranking.children);
    return accounts + ranking.users;
}
