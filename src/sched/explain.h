/* explain.h - why a job waits, found by asking what the scheduler asks. */
#pragma once

#include "sched/pass.h"

struct explainer {
    const struct state *state;
    int64_t now_ms;
    struct pass actual;  /* as the scheduler makes it; each is begun when first needed */
    struct pass outlook; /* the same with every job a top job, for the estimates */
    struct text reason;
    int64_t work;
};

/* The one thing that keeps a job waiting. */
enum blocker {
    NOTHING, /* it is about to start */
    NEXT_CYCLE,
    SCHEDULING_OFF,
    PAUSED,
    STOPPED_QUEUE,
    A_LIMIT,
    ITS_RESERVATION, /* is not open, or is gone */
    PROVISIONING,
    MISSING_NODES, /* those in service could not hold it even when empty */
    BUSY_NODES,
    A_RESERVATION,
    MAINTENANCE, /* a reservation for that, or draining nodes */
    SWITCHES,
    A_SUSPENDED_JOB,
    A_TOP_JOB,
    STRICT_ORDER,
};

const char *blocker_name(enum blocker blocker);

struct wait_reason {
    enum blocker blocker;
    const struct job *blocking_job;        /* for the last three */
    struct breach breach;                  /* for A_LIMIT */
    int64_t start_ms;                      /* as in a struct outlook */
    const struct reservation *reservation; /* that it waits for, or NULL */
};

struct pass *actual_pass(struct explainer *explainer);

/* For a job that is queued or suspended. */
struct wait_reason diagnose(struct explainer *explainer, const struct job *job);
void tell_wait(struct text *to, struct explainer *explainer, const struct job *job,
               const struct wait_reason *wait);

/* explain_closures.c */

/* For a verdict of SHUT_OUT or RESERVED: settles the blocker and the reservation. */
void diagnose_closure(struct pass *pass, const struct job *job, struct wait_reason *wait);

/* For the blockers that come of those, and for SWITCHES. */
void tell_closure(struct text *to, struct pass *pass, const struct job *job,
                  const struct wait_reason *wait);
void advise_on_closure(struct text *to, struct pass *pass, const struct job *job,
                       const struct wait_reason *wait);

/* advice.c */

/* Adds "a walltime under 00:09:41" between `before` and `after`, if with that the job would delay
 * no top job. `blocking_job` is the top job that it would delay now, or NULL. */
bool tell_walltime_that_fits(struct text *to, struct pass *pass, const struct job *job,
                             const struct job *blocking_job, const char *before, const char *after);

/* Adds a sentence on what change would start the job sooner. */
void tell_advice(struct text *to, struct explainer *explainer, const struct job *job,
                 const struct wait_reason *wait);
