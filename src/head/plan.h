/* plan.h - the attempts that a node should have, as a message for its agent. */
#pragma once

#include "head/running_use.h"

struct attempt_id {
    uint64_t job_id;
    int64_t number;
};

/* The attempts that an agent has, or has been sent on its current link. They need no launch. */
struct known {
    struct attempt_id *attempts; /* in order */
    size_t count;
};

void known_from_report(struct known *known, const Report *report);

/* Brings `known` up to date on the assumption that the plan is sent. *whole is false if launches
 * were left for a later plan, to keep this one small. The caller frees the plan. */
Plan *plan_new(const struct state *state, const struct node *node, const struct running_use *uses,
               struct known *known, bool *whole);
