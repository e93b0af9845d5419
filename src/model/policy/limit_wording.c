/* limit_wording.c - which limit a job has run into, for people and for programs. */
#include <stdio.h>

#include "model/policy/budget.h"
#include "model/policy/limit_check.h"
#include "model/policy/limit_setting.h"
#include "wire/object.h"

static void tell_line(struct text *to, const struct breach *breach)
{
    static const char *const states[] = {[LIMIT__RULE__RUN] = "running",
                                         [LIMIT__RULE__RUN_SOFT] = "running",
                                         [LIMIT__RULE__QUEUED] = "unfinished",
                                         [LIMIT__RULE__WAITING] = "waiting"};
    static const char *const parties[] = {
        ['u'] = "user", ['g'] = "group", ['a'] = "account", ['q'] = "QOS"};
    const Amount *limit = breach->limit;

    if (*breach->party == 'o')
        text_printf(to, "the overall ");
    else
        text_printf(to, "%s %s's ", parties[(int)*breach->party], breach->party + 2);
    tell_limit_name(to, breach->rule, limit->name);
    text_printf(to, breach->scope.kind == KIND__SERVER ? " on " : " in ");
    tell_scope(to, &breach->scope);
    text_printf(to, " is %s, with %s ", show_typed(limit->type, limit->number).text,
                show_typed(limit->type, breach->used).text);
    if (*limit->name)
        text_printf(to, "in use, and the job needs %s more",
                    show_typed(limit->type, breach->asked).text);
    else
        text_printf(to, "%s", states[breach->rule]);
    if (!*limit->name && breach->asked > 1)
        text_printf(to, ", and the array has %s", show_integer(breach->asked).text);
}

static void tell_bound(struct text *to, const struct breach *breach)
{
    const Amount *bound = breach->limit;

    tell_scope(to, &breach->scope);
    text_printf(to, " allows one job %s %s of %s, and this one has %s",
                breach->rule == LIMIT__RULE__JOB_MAX ? "at most" : "no less than",
                show_typed(bound->type, bound->number).text, bound->name,
                breach->asked == NEVER ? "no limit" : show_typed(bound->type, breach->asked).text);
}

static void tell_budget(struct text *to, const struct breach *breach, int64_t now_ms)
{
    struct budget_period period = budget_period_at(breach->scope.policy, now_ms);
    const Amount *budget = breach->limit;

    text_printf(to, "the budget of ");
    tell_scope(to, &breach->scope);
    if (!period.is_open) {
        text_printf(to, now_ms < period.start_ms ? " begins at %s" : " ended at %s",
                    show_utc(now_ms < period.start_ms ? period.start_ms : period.end_ms).text);
        return;
    }
    text_printf(to, " is %s %s, of which %s are spent or set aside for running jobs, and ",
                show_hours(budget->number).text, budget_unit_names[budget->slot],
                show_hours(breach->used).text);
    if (breach->asked >= NEVER / 2)
        text_printf(to, "no budget covers a job that has no walltime");
    else
        text_printf(to, "the job's whole walltime would cost %s", show_hours(breach->asked).text);
    if (period.end_ms != NEVER && period.end_ms != breach->scope.policy->budget_end_ms)
        text_printf(to, "; it renews at %s", show_utc(period.end_ms).text);
}

void tell_breach(struct text *to, const struct breach *breach, int64_t now_ms)
{
    if (breach->rule == LIMIT__RULE__BUDGET)
        tell_budget(to, breach, now_ms);
    else if (breach->rule >= LIMIT__RULE__JOB_MAX)
        tell_bound(to, breach);
    else
        tell_line(to, breach);
}

struct limit_code breach_code(const struct breach *breach)
{
    static const char *const scopes[] = {
        [KIND__SERVER] = "server", [KIND__QUEUE] = "queue",     [KIND__LIMITSET] = "limitset",
        [KIND__QOS] = "qos",       [KIND__ACCOUNT] = "account", [KIND__ASSOCIATION] = "account"};
    static const char *const rules[] = {
        [LIMIT__RULE__RUN] = "run",       [LIMIT__RULE__RUN_SOFT] = "run",
        [LIMIT__RULE__QUEUED] = "queued", [LIMIT__RULE__WAITING] = "queued",
        [LIMIT__RULE__JOB_MAX] = "max",   [LIMIT__RULE__JOB_MIN] = "min",
        [LIMIT__RULE__BUDGET] = "budget"};
    static const char *const units[] = {"ncpus", "ngpus", "billing"};
    struct limit_code code;

    snprintf(code.text, sizeof code.text, "%s.%c.%s.%.40s", scopes[breach->scope.kind],
             *breach->party, rules[breach->rule],
             breach->rule == LIMIT__RULE__BUDGET ? units[breach->limit->slot]
                                                 : breach->limit->name);
    return code;
}
