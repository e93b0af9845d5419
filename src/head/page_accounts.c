/* page_accounts.c - what accounts have used and have left, and what that makes of jobs' priority.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "head/page.h"
#include "model/accounts/fair_tree.h"
#include "model/accounts/meter.h"
#include "model/accounts/qos.h"
#include "model/policy/budget.h"
#include "model/policy/priority.h"
#include "model/policy/queue.h"
#include "model/state/job_id.h"
#include "wire/object.h"

enum {
    PAGE_ROWS = 500
};

static bool has_room(const struct page *page)
{
    return page->reply->n_objects < PAGE_ROWS;
}

static void add_fraction(Object *object, const char *name, double value)
{
    object_add_number(object, name, TYPE__DECIMAL, llround(MIN(value, 1e12) * MILLION));
}

/* Budgets */

struct budget_listing {
    struct page *page;
    int64_t skipped, seen; /* payers */
};

static void add_budget(struct page *page, const struct payer *payer, const Amount *budget)
{
    int64_t now_ms = page->subject.now_ms;
    struct budget_period period = budget_period_at(payer->policy, now_ms);
    int64_t spent_s = budget_spent_s(payer->policy, payer->usage, budget->slot, now_ms);
    int64_t committed_s = payer->usage->committed_s[budget->slot];
    int64_t since_ms = period.start_ms ? period.start_ms : payer->usage->record->first_spent_ms;
    double lasts_ms =
        spent_s ? (double)(now_ms - since_ms) * (double)(budget->number - spent_s) / (double)spent_s
                : INFINITY;
    Object *object = reply_add_object(page->reply, KIND__BUDGET, payer->name);

    object_add_text(object, "kind",
                    payer->kind == KIND__QOS       ? "qos"
                    : payer->kind == KIND__ACCOUNT ? "account"
                                                   : "association");
    object_add_text(object, "unit", budget_unit_names[budget->slot]);
    object_add_number(object, "budget", TYPE__DURATION, budget->number);
    object_add_number(object, "spent", TYPE__DURATION, spent_s);
    object_add_number(object, "committed", TYPE__DURATION, committed_s);
    object_add_number(object, "left", TYPE__DURATION,
                      period.is_open ? MAX(budget->number - spent_s - committed_s, 0) : 0);
    if (period.start_ms)
        object_add_number(object, "period_start", TYPE__TIME, period.start_ms);
    if (period.end_ms != NEVER)
        object_add_number(object, period.end_ms == payer->policy->budget_end_ms ? "ends" : "renews",
                          TYPE__TIME, period.end_ms);
    if (period.is_open && lasts_ms < (double)MIN(period.end_ms - now_ms, 1000 * MAX_DURATION_S))
        object_add_number(object, "runs_out", TYPE__TIME, now_ms + (int64_t)MAX(lasts_ms, 0));
}

static void add_budgets(struct budget_listing *listing, struct payer payer)
{
    if (!payer.policy->n_budget || *listing->page->reply->cursor ||
        listing->seen++ < listing->skipped)
        return;
    for (size_t i = 0; i < payer.policy->n_budget; i++)
        add_budget(listing->page, &payer, payer.policy->budget[i]);
    if (!has_room(listing->page))
        wire_set(&listing->page->reply->cursor, show_integer(listing->seen).text);
}

/* For each account, whether it is one of the user's or above one, or the user coordinates it. */
static bool *accounts_concerning(const struct page *page, const char *user)
{
    const struct state *state = page->subject.state;
    const Caller *caller = page->subject.caller;
    bool *concerns = NEW_ARRAY(bool, tree_count(&state->accounts));

    TREE_EACH (const struct account, account, &state->accounts) {
        const struct association *own = find_association(account, user);
        bool is_in = (own && association_is_live(state, own)) ||
                     (same(user, caller->user) && account_has_member(state, account, caller));

        for (const struct account *above = account; above; above = account_parent(state, above)) {
            if (is_in)
                concerns[tree_count_before(&state->accounts, above)] = true;
            else if (list_has(above->settings.record->coordinators, user))
                concerns[tree_count_before(&state->accounts, account)] = true;
        }
    }
    return concerns;
}

/* With an owner, only those that concern that user. With a name, only that account's. */
struct outcome list_budgets(struct page *page)
{
    const struct state *state = page->subject.state;
    const char *user = page->query->n_owners ? page->query->owners[0] : NULL;
    const struct account *only = state_account(state, page->query->name);
    struct budget_listing listing = {page, strtoll(page->query->cursor, NULL, 10)};
    size_t index = 0;

    if (*page->query->name && !only)
        return refuse(STATUS__UNKNOWN_ACCOUNT, "there is no account %.64s", page->query->name);

    bool *concerns = user ? accounts_concerning(page, user) : NULL;

    TREE_EACH (const struct account, account, &state->accounts) {
        if ((concerns && !concerns[index++]) || (only && !account_is_within(state, only, account)))
            continue;
        add_budgets(&listing, (struct payer){KIND__ACCOUNT, account->settings.name,
                                             account->settings.record->policy,
                                             .usage = account->whole.usage});
        TREE_EACH (const struct association, own, &account->users)
            if (own->settings && (!user || same(own->user, user) ||
                                  list_has(account->settings.record->coordinators, user)))
                add_budgets(&listing,
                            (struct payer){KIND__ASSOCIATION, own->settings->name,
                                           own->settings->record->policy, .usage = own->usage});
    }
    TREE_EACH (const struct qos, qos, &state->qos)
        if (!only)
            add_budgets(&listing, (struct payer){KIND__QOS, qos->name, qos->record->policy,
                                                 .usage = qos->usage});
    free(concerns);
    return done();
}

/* Fair shares */

static void add_of_unit(Object *object, const char *what, enum budget_unit unit, int64_t seconds)
{
    if (seconds)
        wire_printf(&object_add_number(object, "", TYPE__DURATION, seconds)->name, "%s.%s", what,
                    budget_attributes[unit]);
}

static void add_standing(struct page *page, const struct association *association)
{
    const struct tree_standing *standing = &association->standing;
    Object *object = reply_add_object(page->reply, KIND__FAIR_SHARE, association->usage->party + 2);
    double level = level_fair_share(association);

    object_add_text(object, "account", association->account->settings.name);
    object_add_text(object, *association->user ? "user" : "parent",
                    *association->user ? association->user
                                       : association->account->settings.record->parent);
    if (!takes_parents_shares(association))
        object_add_number(object, "shares", TYPE__INTEGER, association_shares(association));
    add_fraction(object, "shares_part", standing->shares_part);
    object_add_number(object, "usage_core_seconds", TYPE__INTEGER,
                      (int64_t)MIN(standing->usage_ms / 1000, 9e18));
    add_fraction(object, "usage_part", standing->usage_part);
    if (isfinite(level))
        add_fraction(object, "level", level);
    if (*association->user)
        add_fraction(object, "fair_share", standing->factor);
    for (enum budget_unit unit = 0; unit < BUDGET_UNITS; unit++) {
        const Policy *policy =
            association->settings ? association->settings->record->policy : &(Policy)POLICY__INIT;

        add_of_unit(object, "spent", unit,
                    budget_spent_s(policy, association->usage, unit, page->subject.now_ms));
        add_of_unit(object, "committed", unit, association->usage->committed_s[unit]);
    }
}

/* Each account is followed by its users. The cursor is the name of the last row. */
struct outcome list_fair_shares(struct page *page)
{
    const struct state *state = page->subject.state;
    char *name = copy_string(page->query->cursor), *user = name;

    strsep(&user, ":");
    if (!*name)
        ranking_renew(state, page->subject.now_ms);
    for (const struct account *account = tree_at_least(&state->accounts, &name);
         account && has_room(page); account = tree_after(&state->accounts, account)) {
        bool is_begun = same(account->settings.name, name);
        const struct association *next =
            is_begun && user ? tree_after(&account->users, &user) : tree_first(&account->users);

        if (!is_begun)
            add_standing(page, &account->whole);
        for (; next && has_room(page); next = tree_after(&account->users, next))
            if (association_is_live(state, next))
                add_standing(page, next);
    }
    if (!has_room(page))
        wire_set(&page->reply->cursor, page->reply->objects[page->reply->n_objects - 1]->name);
    free(name);
    return done();
}

/* Meters. The cursor is the last one's account and user, each after a tab. */
struct outcome list_meters(struct page *page)
{
    static const char *const names[] = {"cpu_seconds", "gpu_seconds", "mem_mb_seconds",
                                        "billing_seconds", "down_cpu_seconds"};
    const Query *query = page->query;
    char *copy = copy_string(query->cursor), *user = copy + (*copy != '\0');
    const char *account = strsep(&user, "\t");
    struct key cursor = user ? meter_cursor(account, user) : key_on(SHELF_METERS);
    struct meter_use use;
    int seen = 0;

    for (; seen < PAGE_ROWS && next_meter(page->subject.state, &cursor, query->from_ms,
                                          query->until_ms, page->subject.now_ms, &use);
         seen++) {
        if (!use.seconds[METERED_CPUS])
            continue;

        Object *object = reply_add_object(page->reply, KIND__METER, use.account);

        object_add_text(object, "user", use.user);
        use.seconds[METERED_MILLIBILLING] /= 1000;
        for (int i = 0; i < METERED_COUNT; i++)
            if (use.seconds[i])
                object_add_number(object, names[i], TYPE__INTEGER, use.seconds[i]);
    }
    if (seen == PAGE_ROWS)
        wire_printf(&page->reply->cursor, "\t%s\t%s", use.account, use.user);
    free(copy);
    return done();
}

void add_priority(struct page *page, const struct job *job)
{
    const struct state *state = page->subject.state;
    const JobRecord *record = record_of(job);

    if (queue_job_order(state, job->queue) != MULTIFACTOR)
        return;

    struct priority_basis basis = priority_basis_of(job);
    struct priority priority = priority_of(state, basis);
    Object *object = reply_add_object(page->reply, KIND__PRIORITY, name_of(state, record).text);

    object_add_text(object, "user", record->owner);
    object_add_text(object, "queue", record->queue);
    object_add_text(object, "account", record->spec->account);
    object_add_text(object, "qos", job->parties->qos->name);
    object_add_number(object, "priority", TYPE__INTEGER,
                      record->bump ? BUMPED_PRIORITY + record->bump : priority.total);
    object_add_number(object, "nice", TYPE__INTEGER, record->bump ? 0 : basis.nice);
    for (int factor = 0; factor < FACTOR_COUNT; factor++) {
        wire_printf(&object_add_number(object, "", TYPE__DECIMAL,
                                       llround(priority.factors[factor] * MILLION))
                         ->name,
                    "factor.%s", factor_names[factor]);
        wire_printf(
            &object_add_number(object, "", TYPE__INTEGER,
                               llrint(priority.factors[factor] * (double)priority.weights[factor]))
                 ->name,
            "points.%s", factor_names[factor]);
    }
}
