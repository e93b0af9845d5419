/* limit_check.h - checking jobs against all the limits and budgets that hold for them.
 *
 * A check reads the state's tallies when it first needs them, and can then be told of jobs that
 * have yet to start or end. It is valid until the state changes. */
#pragma once

#include "model/policy/limit_scope.h"
#include "model/state/state.h"

struct limit_check {
    const struct state *state;
    struct tree loads;
    int64_t now_ms; /* which says in which period a budget is; at first the state's */
};

/* A limit that a job would pass. It lasts as long as the check. */
struct breach {
    struct scope scope;
    const char *party;
    Limit__Rule rule;
    const Amount *limit;
    int64_t used, asked;
    const int32_t *on_node; /* for a limit on nodes, the party's jobs on each */
};

struct limit_check limit_check_new(const struct state *state);
void limit_check_free(struct limit_check *limit_check);

/* Whether one more job keeps within the limits of that rule. RUN takes in the budgets, and what a
 * QOS or an association allows one job. With no fit, the job counts with the least that it could
 * take. `breach` may be NULL. */
bool limits_allow(struct limit_check *limit_check, Limit__Rule rule, const struct job *job,
                  const struct fit *fit, struct breach *breach);

/* Counts the job as running, or with -1 no longer. */
void limit_check_add(struct limit_check *limit_check, const struct job *job, const struct fit *fit,
                     int64_t times);

/* Whether any limit of that rule could apply to the queue's jobs. */
bool queue_has_limits(const struct state *state, const struct queue *queue, Limit__Rule rule);

/* Whether no other job's end would let this one past the limit. */
bool breach_is_lasting(const struct breach *breach);

/* These two are in limit_wording.c. The first adds "user alice's max_run_res.ncpus in queue long is
 * 64, with 60 in use, and the job needs 8 more". */
void tell_breach(struct text *to, const struct breach *breach, int64_t now_ms);

/* For programs: "qos.u.run.ncpus" is the kind of scope, the party's letter, the rule and the
 * resource. */
struct limit_code {
    char text[MAX_NAME_LENGTH + 1];
};

struct limit_code breach_code(const struct breach *breach);
