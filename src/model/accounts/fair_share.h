/* fair_share.h - how much each user, group and association has run lately, for fair shares. */
#pragma once

#include "model/state/state.h"

enum budget_unit {
    CORE_HOURS,
    GPU_HOURS,
    BILLING_HOURS,
    BUDGET_UNITS,
};

struct usage {
    const char *party; /* "u:alice", "g:staff", "a:physics", "a:physics:alice" or "q:high" */
    UsageRecord *record;
    struct tree_link link;
    int64_t shares;            /* of a user or a group */
    int64_t millicores;        /* that its running jobs are billed as */
    __int128 millicores_since; /* the sum of each one's times the time since when it counts */
    int64_t committed_s[BUDGET_UNITS]; /* what its running jobs may yet be charged */
};

struct usage *usage_add(struct state *state, UsageRecord *record); /* takes it over */

/* It lasts until it is deleted, which a user's or a group's never is. */
struct usage *usage_of(struct state *state, const char *party);

void usage_save(struct state *state, const struct usage *usage);
void usage_add_past(struct state *state, const struct usage *usage, __int128 core_ms);
void usage_reset(struct state *state, const struct usage *usage);

/* What it has used goes to `heir`, unless that is NULL. */
void usage_delete(struct state *state, struct usage *usage, const struct usage *heir);

/* Call when a job has taken its CPUs, and before it gives them back. */
void usage_begin(const struct job *job);
void usage_end(struct state *state, const struct job *job);

/* Call when the server's fairshare_shares may have changed. */
void usage_refresh_shares(struct state *state);

/* What is left of the past after decay, and what running jobs have used so far. */
int64_t usage_core_ms(const struct state *state, const struct usage *usage, int64_t now_ms);
