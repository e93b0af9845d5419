/* priority.h - multifactor priority: a weighted sum of factors that each lie between 0 and 1.
 *
 * The factors change with time and with every job that runs. So all jobs are judged as of one
 * moment, which the leader moves on now and then; see pending_queue_refresh(). */
#pragma once

#include "model/state/state.h"

/* A cache for the scheduler. It differs from head to head, and `apply` decides nothing by it. */
struct ranking {
    int64_t as_of_ms;
    int64_t due_ms;          /* of the next round; 0 is at once */
    int64_t next_renewal_ms; /* of a budget; 0 until it is known */
    int64_t top_queue_factor, top_qos_priority;
    struct shape *shapes; /* those under multifactor, the least lately ranked first */
    size_t shape_count;
    size_t unranked; /* of those, in the present round */
};

/* If that is due, takes all the factors afresh and leaves every shape unranked. */
void ranking_renew(const struct state *state, int64_t now_ms);

/* What a job's priority follows from. */
struct priority_basis {
    const struct parties *parties;
    int64_t ncpus, nodes, nice;
    int64_t aging_since_ms;
};

struct priority_basis priority_basis_of(const struct job *job);

enum factor {
    AGE_FACTOR,
    FAIR_SHARE_FACTOR,
    SIZE_FACTOR,
    QUEUE_FACTOR,
    QOS_FACTOR,
    FACTOR_COUNT,
};

extern const char *const factor_names[FACTOR_COUNT];

/* What is shown for a job that an operator has put first, plus its bump. */
#define BUMPED_PRIORITY INT64_C(4000000000)

struct priority {
    double factors[FACTOR_COUNT];
    int64_t weights[FACTOR_COUNT];
    int64_t total; /* less its nice value, and at least 1 */
};

struct priority priority_of(const struct state *state, struct priority_basis basis);

/* When the job counts as having joined the line. */
int64_t turn_ms_of(const JobRecord *job);
