/* tally.h - how many jobs each party has in a queue or a QOS, and what the running ones hold. */
#pragma once

#include "model/state/state.h"

#define ALL_PARTIES "o:PBS_ALL"

struct party {
    char text[2 + MAX_USER_LENGTH + 1]; /* "u:alice", "g:physics" or ALL_PARTIES */
};

void party_of(const JobRecord *job, int which, struct party *party);

struct tally {
    const char *party;
    struct tree_link link;
    int64_t jobs[LIVE_STATES];
    struct resources held;
    char name[]; /* where `party` points */
};

struct tree tallies_new(void);
void tallies_free(struct tree *tallies);
void tally_add(struct tally *to, const struct tally *part, int64_t times);

/* All that a job is counted against. Jobs that agree in it share one. */
struct parties {
    struct queue *queue;
    struct qos *qos, *queue_qos; /* the second may be NULL */
    struct association *association;
    struct usage *group;

    struct usage *user;
    struct tally *tallies[3 * PARTY_COUNT]; /* in the queue and the two QOS */
    size_t tally_count;
    size_t jobs;
    struct tree_link link;
};

struct tree parties_new(void);

/* Call these when a job has come into its queue, and when it leaves that. */
void parties_join(struct state *state, struct job *job);
void parties_leave(struct state *state, struct job *job);

/* What the job keeps from others where it is placed, or with no fit the least that it can. */
struct resources job_held(const struct state *state, const JobRecord *job, const struct fit *fit);

/* Counts the job in its present state, or with -1 no longer. */
void tally_job(const struct state *state, const struct job *job, int64_t times);
