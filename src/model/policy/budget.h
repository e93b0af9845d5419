/* budget.h - what an association or a QOS may spend in a period.
 *
 * A job that starts commits the cost of its whole walltime, and when its attempt is over that is
 * replaced by its charge, which is never more. So no order of events overspends. */
#pragma once

#include "model/attributes/attribute.h"
#include "model/policy/charge.h"

/* "core-hours", and the attribute "budget_core_hours". */
extern const char *const budget_unit_names[BUDGET_UNITS];
extern const char *const budget_attributes[BUDGET_UNITS];

struct budget_period {
    int64_t start_ms, end_ms; /* the second may be NEVER */
    bool is_open;             /* false before budget_start, and from budget_end on */
};

struct budget_period budget_period_at(const Policy *policy, int64_t now_ms);

/* When the next period of any budget begins, or NEVER. */
int64_t next_renewal_ms(const struct state *state, int64_t now_ms);

/* In the present period. */
int64_t budget_spent_s(const Policy *policy, const struct usage *usage, enum budget_unit unit,
                       int64_t now_ms);

/* One of those who pay for a job. */
struct payer {
    Kind kind;
    const char *name;
    const Policy *policy;                  /* NULL if it has no settings */
    const struct association *association; /* NULL for a QOS */
    struct usage *usage;
};

enum {
    MAX_PAYERS = 40
};

/* The job's association and those above it, and its QOS. Returns how many. */
size_t payers_of(const struct state *state, const struct parties *parties, struct payer *payers);

/* Call the first when a job has taken its nodes, and with -1 before it gives them back. */
void budgets_commit(const struct state *state, const struct job *job, int64_t times);
void budgets_spend(struct state *state, const struct job *job, const struct cost *cost);

/* Whether a job that runs can commit the cost of so long a walltime in place of its own. */
struct outcome budgets_cover_extension(const struct state *state, const struct job *job,
                                       int64_t walltime_s);

/* "12.5", rounded to a hundredth. */
struct shown show_hours(int64_t seconds);

/* For the rows of the policy. The first two have the unit as their variant. */
set_fn set_budget, set_budget_period, set_budget_date;
show_fn show_budget;

#define MAX_CARRIED_S (INT64_C(1) << 50)

/* Counts as used and spent what the carried_* attributes have risen by. `before` may be NULL. */
void budgets_carry(struct state *state, struct usage *usage, const Policy *before,
                   const Policy *now);
