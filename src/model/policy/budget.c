#include "model/policy/budget.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "base/alloc.h"
#include "model/accounts/qos.h"
#include "model/policy/priority.h"
#include "model/resources/amount.h"
#include "wire/object.h"

_Static_assert((int)MAX_PAYERS >= 2 + MAX_ACCOUNT_DEPTH + 2, "a user, the accounts, and two QOS");

#define MAX_BUDGET_HOURS (INT64_C(1) << 38)
#define FIRST_MONDAY_MS (4 * DAY_MS)

const char *const budget_unit_names[] = {"core-hours", "GPU-hours", "billing-hours"};
const char *const budget_attributes[] = {"budget_core_hours", "budget_gpu_hours",
                                         "budget_billing_hours"};

static const struct renewal {
    const char *word;
    int months;
    int64_t length_ms;
} renewals[] = {
    {"day", 0, DAY_MS}, {"week", 0, 7 * DAY_MS}, {"month", 1}, {"quarter", 3}, {"year", 12}};

static bool parse_renewal(const char *text, struct renewal *renewal)
{
    struct error unused;
    int64_t seconds = 0;

    ARRAY_EACH (known, renewals) {
        *renewal = *known;
        if (same_ignoring_case(known->word, text))
            return true;
    }
    *renewal = (struct renewal){NULL};
    if (strchr(text, ':') && parse_duration(text, &seconds, &unused))
        renewal->length_ms = 1000 * seconds;
    return renewal->length_ms > 0;
}

static struct tm in_utc(int64_t time_ms)
{
    struct tm date;

    gmtime_r(&(time_t){time_ms / 1000}, &date);
    return date;
}

static int64_t months_after(int64_t time_ms, int months)
{
    struct tm date = in_utc(time_ms);

    date.tm_mon += months;
    return 1000 * (int64_t)timegm(&date);
}

static struct budget_period calendar_period(int64_t first_ms, int length, int64_t now_ms)
{
    struct tm first = in_utc(first_ms), now = in_utc(now_ms);
    int months = (12 * (now.tm_year - first.tm_year) + now.tm_mon - first.tm_mon) / length * length;

    while (months_after(first_ms, months) > now_ms)
        months -= length;
    return (struct budget_period){months_after(first_ms, months),
                                  months_after(first_ms, months + length)};
}

struct budget_period budget_period_at(const Policy *policy, int64_t now_ms)
{
    int64_t last_ms = policy->budget_end_ms ? policy->budget_end_ms : NEVER;
    int64_t first_ms = policy->budget_start_ms;
    int64_t time_ms = MAX(MIN(now_ms, last_ms - 1), first_ms);
    struct budget_period period = {first_ms, NEVER};
    struct renewal renewal = {NULL};

    if (*policy->budget_period)
        parse_renewal(policy->budget_period, &renewal);
    if (renewal.months) {
        period = calendar_period(first_ms, renewal.months, time_ms);
    } else if (renewal.length_ms) {
        period.start_ms =
            time_ms -
            (time_ms - (first_ms ? first_ms : FIRST_MONDAY_MS - 7 * DAY_MS)) % renewal.length_ms;
        period.end_ms = period.start_ms + renewal.length_ms;
    }
    return (struct budget_period){period.start_ms, MIN(period.end_ms, last_ms),
                                  time_ms == now_ms && now_ms < last_ms};
}

static int64_t renewal_ms(const Policy *policy, int64_t now_ms)
{
    struct budget_period period =
        policy->n_budget ? budget_period_at(policy, now_ms) : (struct budget_period){0};

    return now_ms < period.start_ms ? period.start_ms : period.is_open ? period.end_ms : NEVER;
}

int64_t next_renewal_ms(const struct state *state, int64_t now_ms)
{
    const struct tree *trees[] = {&state->accounts, &state->association_settings};
    int64_t *next_ms = &state->ranking->next_renewal_ms;

    if (now_ms < *next_ms)
        return *next_ms;
    *next_ms = NEVER;
    ARRAY_EACH (tree, trees)
        TREE_EACH (const struct association_settings, settings, *tree)
            *next_ms = MIN(*next_ms, renewal_ms(settings->record->policy, now_ms));
    TREE_EACH (const struct qos, qos, &state->qos)
        *next_ms = MIN(*next_ms, renewal_ms(qos->record->policy, now_ms));
    return *next_ms;
}

int64_t budget_spent_s(const Policy *policy, const struct usage *usage, enum budget_unit unit,
                       int64_t now_ms)
{
    const UsageRecord *record = usage->record;

    return record->n_spent_s && record->period_start_ms == budget_period_at(policy, now_ms).start_ms
               ? record->spent_s[unit]
               : 0;
}

size_t payers_of(const struct state *state, const struct parties *parties, struct payer *payers)
{
    const struct qos *const both[] = {parties->qos, parties->queue_qos};
    size_t count = 0;

    EACH_ASSOCIATION_UP (level, state, parties->association)
        payers[count++] = (struct payer){
            *level->user ? KIND__ASSOCIATION : KIND__ACCOUNT, level->usage->party + 2,
            level->settings ? level->settings->record->policy : NULL, level, level->usage};
    ARRAY_EACH (qos, both)
        if (*qos)
            payers[count++] = (struct payer){KIND__QOS, (*qos)->name, (*qos)->record->policy, NULL,
                                             (*qos)->usage};
    return count;
}

/* What is committed is counted with or without a budget, since one may be set at any time. */
void budgets_commit(const struct state *state, const struct job *job, int64_t times)
{
    const Tariff *tariff = record_of(job)->attempt->tariff;
    struct payer payers[MAX_PAYERS];

    if (!tariff || !tariff->covered_s)
        return;

    struct cost cost = cost_of(tariff, tariff->covered_s);

    for (size_t i = payers_of(state, job->parties, payers); i-- > 0;)
        for (int unit = 0; unit < BUDGET_UNITS; unit++)
            payers[i].usage->committed_s[unit] += times * cost.seconds[unit];
}

static void spend(struct state *state, const struct payer *payer, const struct cost *cost)
{
    UsageRecord *record = payer->usage->record;
    int64_t start_ms =
        payer->policy ? budget_period_at(payer->policy, state->server->now_ms).start_ms : 0;

    if (!record->n_spent_s || record->period_start_ms != start_ms) {
        record->period_start_ms = start_ms;
        record->first_spent_ms = state->server->now_ms;
        record->warned_percent = 0;
        record->n_spent_s = 0;
        while (record->n_spent_s < BUDGET_UNITS)
            APPEND(record->spent_s, record->n_spent_s, 0);
    }
    for (int unit = 0; unit < BUDGET_UNITS; unit++)
        record->spent_s[unit] = MIN(record->spent_s[unit] + cost->seconds[unit], INT64_MAX / 128);
    usage_save(state, payer->usage);
}

void budgets_spend(struct state *state, const struct job *job, const struct cost *cost)
{
    struct payer payers[MAX_PAYERS];

    if (memcmp(cost, &(struct cost){0}, sizeof *cost) == 0)
        return;
    for (size_t i = payers_of(state, job->parties, payers); i-- > 0;)
        spend(state, &payers[i], cost);
}

void budgets_carry(struct state *state, struct usage *usage, const Policy *before,
                   const Policy *now)
{
    static const Policy none = POLICY__INIT;

    before = before ? before : &none;

    struct cost cost = {
        {[CORE_HOURS] = MAX(now->carried_core_s - before->carried_core_s, 0),
         [GPU_HOURS] = MAX(now->carried_gpu_s - before->carried_gpu_s, 0),
         [BILLING_HOURS] = MAX(now->carried_billing_s - before->carried_billing_s, 0)}};

    if (now->carried_usage_s > before->carried_usage_s)
        usage_add_past(state, usage,
                       (__int128)1000 * (now->carried_usage_s - before->carried_usage_s));
    if (memcmp(&cost, &(struct cost){0}, sizeof cost) != 0)
        spend(state, &(struct payer){.policy = now, .usage = usage}, &cost);
}

struct outcome budgets_cover_extension(const struct state *state, const struct job *job,
                                       int64_t walltime_s)
{
    Tariff tariff = *record_of(job)->attempt->tariff;
    struct cost before = tariff.covered_s ? cost_of(&tariff, tariff.covered_s) : (struct cost){0};
    struct payer payers[MAX_PAYERS];

    tariff.covered_s = 0;

    struct cost after = cost_of(&tariff, walltime_s ? walltime_s : NEVER);

    for (const struct payer *payer = payers + payers_of(state, job->parties, payers);
         payer-- > payers;) {
        for (size_t i = 0; payer->policy && i < payer->policy->n_budget; i++) {
            enum budget_unit unit = payer->policy->budget[i]->slot;
            int64_t more_s = after.seconds[unit] - before.seconds[unit];
            int64_t left_s =
                payer->policy->budget[i]->number - payer->usage->committed_s[unit] -
                budget_spent_s(payer->policy, payer->usage, unit, state->server->now_ms);

            if (more_s > MAX(left_s, 0))
                return refuse(
                    STATUS__OVER_LIMIT,
                    "%s has %s %s left, which does not cover that walltime; raise its %s first",
                    payer->name, show_hours(MAX(left_s, 0)).text, budget_unit_names[unit],
                    budget_attributes[unit]);
        }
    }
    return done();
}

struct shown show_hours(int64_t seconds)
{
    int64_t hundredths = (seconds + 18) / 36;

    return show_decimal(seconds < 360 ? (seconds * 10000 + 1800) / 3600 * 100
                                      : MIN(hundredths, INT64_MAX / 10000) * 10000);
}

static bool parse_hours(const char *text, int64_t *seconds, struct error *error)
{
    const char *rest = text + strspn(text, DIGITS);
    char *whole = must(strndup(text, (size_t)(rest - text)));
    char *part = format_string("0%s", rest);
    int64_t hours = 0, more = 0;
    bool is_valid =
        parse_integer(whole, 0, MAX_BUDGET_HOURS, &hours, error) &&
        (*rest == ':' ? strlen(rest) == strlen(":MM:SS") && parse_duration(part, &more, error)
                      : parse_decimal(part, &more, error));

    *seconds = 3600 * hours + (*rest == ':' ? more : (3600 * more + MILLION / 2) / MILLION);
    free(whole);
    free(part);
    return is_valid;
}

PUBLIC_SET(set_budget)
{
    Policy *policy = edit->record;
    const Amount *before = amounts_find(AMOUNTS(policy, budget), row->name);
    int64_t seconds = 0;
    struct error error;

    if (edit->operation == SETTING__OPERATION__UNSET) {
        amounts_remove(AMOUNTS_OF(policy, budget), row->name);
        return done();
    }
    if (!parse_hours(edit->text, &seconds, &error))
        return refuse(STATUS__BAD_VALUE, "%s: \"%.64s\" is not hours, like 10000, 2.5 or 2:30:00",
                      row->name, edit->text);
    if (edit->operation != SETTING__OPERATION__SET)
        seconds = (before ? before->number : 0) +
                  (edit->operation == SETTING__OPERATION__ADD ? seconds : -seconds);
    if (seconds < 0 || seconds > 3600 * MAX_BUDGET_HOURS)
        return refuse(STATUS__BAD_VALUE, "%s would be out of its range", row->name);
    amounts_put(
        AMOUNTS_OF(policy, budget),
        amount_new(&(struct resource){row->name, TYPE__DURATION, .slot = row->variant}, seconds));
    return done();
}

PUBLIC_SHOW(show_budget)
{
    const Amount *budget =
        amounts_find(AMOUNTS((const Policy *)subject->record, budget), row->name);

    if (!budget)
        return;

    Value *value = object_add_number(object, row->name, TYPE__DURATION, budget->number);

    value->setting = true;
    if (budget->number % 3600 == 0)
        wire_set(&value->text, show_integer(budget->number / 3600).text);
}

PUBLIC_SET(set_budget_period)
{
    struct renewal renewal;

    if (edit->operation == SETTING__OPERATION__SET && !parse_renewal(edit->text, &renewal))
        return refuse(
            STATUS__BAD_VALUE,
            "%s: \"%.64s\" is not day, week, month, quarter, year or a time like 720:00:00",
            row->name, edit->text);
    return set_field(row, edit);
}

PUBLIC_SET(set_budget_date)
{
    static const char *const layouts[] = {"%F", "%F %T UTC", "%F %T", "%FT%T", "%F %R", "%FT%R"};

    if (edit->operation == SETTING__OPERATION__UNSET)
        return set_field(row, edit);
    ARRAY_EACH (layout, layouts) {
        struct tm date = {0};
        const char *end = strptime(edit->text, *layout, &date);
        int day = date.tm_mday;
        int64_t time_ms = 1000 * (int64_t)timegm(&date);

        if (end && !*end && time_ms > 0 && date.tm_mday == day &&
            edit->operation == SETTING__OPERATION__SET) {
            *(int64_t *)attribute_field(row, edit->record) = time_ms;
            return done();
        }
    }
    return refuse(STATUS__BAD_VALUE,
                  "%s: \"%.64s\" is not a date in UTC like 2030-01-31 or \"2030-01-31 14:00\"",
                  row->name, edit->text);
}
