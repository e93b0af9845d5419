/* fair_share.h - how much each user and group has run lately, for fair shares. */
#pragma once

#include "model/state/state.h"

struct usage {
    const char *party;
    UsageRecord *record;
    struct tree_link link;
    int64_t shares;
    int64_t cpus;        /* of its jobs that run now */
    uint64_t cpus_since; /* the sum of their CPUs times the time since when they count, mod 2^64 */
};

struct usage *usage_add(struct state *state, UsageRecord *record); /* takes it over */

/* It lasts as long as the state. */
struct usage *usage_of(struct state *state, const char *party);

/* Call when a job has taken its CPUs, and before it gives them back. */
void usage_begin(const struct job *job);
void usage_end(struct state *state, const struct job *job);

/* Call when the server's fairshare_shares may have changed. */
void usage_refresh_shares(struct state *state);

/* What is left of the past after decay, and what running jobs have used so far. */
int64_t usage_core_ms(const struct state *state, const struct usage *usage, int64_t now_ms);
