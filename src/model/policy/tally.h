/* tally.h - how many jobs each user and group has in a queue, and what the running ones hold. */
#pragma once

#include "model/state/state.h"

#define ALL_PARTIES "o:PBS_ALL"

struct party {
    char text[2 + MAX_USER_LENGTH + 1]; /* "u:alice", "g:physics" or ALL_PARTIES */
};

void party_of(const JobRecord *job, int which, struct party *party);
bool party_has(const char *party, const JobRecord *job);

struct tally {
    const char *party;
    struct tree_link link;
    struct usage *usage; /* the party's in all queues; NULL for everyone */
    int64_t jobs[LIVE_STATES];
    struct resources held;
    char name[]; /* where `party` points */
};

/* For a job that has come into its queue. The tallies last as long as that does. */
void find_tallies(struct state *state, struct job *job);

/* Counts the job in its present state, or with -1 no longer. */
void tally_job(const struct job *job, int64_t times);
void tallies_free(struct queue *queue);
