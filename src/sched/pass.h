/* pass.h - one walk down the line, shared by deciding and explaining so that they cannot differ. */
#pragma once

#include "model/fit.h"
#include "sched/sched.h"

/* A job that this pass has decided to start. */
struct start {
    const struct job *job;
    struct fit fit;
    uint64_t backfilled_past;
};

struct reservation {
    const struct job *job; /* NULL until some job is blocked */
    int64_t start_ms;      /* NEVER if it waits for jobs that have no walltime */
    struct fit fit;
    struct resources *room; /* that each node will have then, before the job takes its part */
};

struct pass {
    const struct state *state;
    int64_t now_ms;
    struct node_list list; /* the nodes in service */
    struct resources *capacity;
    struct resources *room; /* now, after `starts` */
    int64_t free_cpus;
    struct start *starts;
    size_t start_count;
    struct reservation reservation;
    int64_t work; /* nodes looked at */
};

enum verdict {
    STARTS,
    QUEUE_STOPPED,
    TOO_FEW_NODES, /* in service, even if they were empty */
    NO_ROOM,
    WOULD_DELAY, /* the reservation */
};

void pass_begin(struct pass *pass, const struct state *state, int64_t now_ms);
void pass_end(struct pass *pass);

/* Could the job start now? If so, `fit` says where. */
enum verdict pass_judge(struct pass *pass, const struct job *job, struct fit *fit);

/* Walks the line, filling in `starts` and `reservation`. With no bookmark, it stops as soon as the
 * reservation is known. Returns false if it ran out of time. */
bool pass_walk(struct pass *pass, struct bookmark *bookmark);

/* Finds the earliest time at which running jobs will have made room for `job`. */
void reserve(struct pass *pass, const struct job *job);

/* Looks for a fit now that leaves the reservation whole, given one in `fit` that may not. */
bool fit_around_reservation(struct pass *pass, const JobRecord *job, struct fit *fit);

/* Call when a job starts that may still run at the reserved time. */
void reservation_yield(struct pass *pass, const JobRecord *job, const struct fit *fit);

bool ends_before_reservation(const struct pass *pass, const JobRecord *job);
