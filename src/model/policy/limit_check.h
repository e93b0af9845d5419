/* limit_check.h - checking jobs against the limits of the server, their queue and its limit sets.
 *
 * A check reads the state's tallies when it first needs them, and can then be told of jobs that
 * have yet to start or end. It is valid until the state changes. */
#pragma once

#include "model/state/state.h"

struct limit_check {
    const struct state *state;
    struct tree loads;
};

/* A limit that a job would pass. It lasts as long as the check. */
struct breach {
    const struct load *load;
    const Limit *limit;
    int64_t used, asked;
    const int32_t *on_node; /* for a limit on nodes, the party's jobs on each */
};

struct limit_check limit_check_new(const struct state *state);
void limit_check_free(struct limit_check *limit_check);

/* Whether one more job keeps within the limits of that rule. With no fit, the job counts with the
 * least that it could take. `breach` may be NULL. */
bool limits_allow(struct limit_check *limit_check, Limit__Rule rule, const struct job *job,
                  const struct fit *fit, struct breach *breach);

/* Counts the job as running, or with -1 no longer. */
void limit_check_add(struct limit_check *limit_check, const struct job *job, const struct fit *fit,
                     int64_t times);

/* Whether any limit of that rule could apply to the queue's jobs. */
bool queue_has_limits(const struct state *state, const struct queue *queue, Limit__Rule rule);

/* Adds "user alice's max_run_res.ncpus in queue long is 64, with 60 in use, and the job needs 8".
 */
void tell_breach(struct text *to, const struct breach *breach);
