/* fair_tree.h - Slurm's Fair Tree: if one account has used less of its shares than its sibling,
 * every user beneath it ranks above every user beneath that sibling. */
#pragma once

#include "model/accounts/account.h"

/* Sets the standing of every association, and returns how many there are. Standings are a cache
 * for the scheduler, and `apply` decides nothing by them. */
size_t fair_tree_rank(const struct state *state, int64_t now_ms);

/* Its part of the shares over its part of the usage; infinite if it has used nothing. */
double level_fair_share(const struct association *association);

int64_t association_shares(const struct association *association);
bool takes_parents_shares(const struct association *association);

/* Whether the user is listed in the account, has jobs in it, or has used it. */
bool association_is_live(const struct state *state, const struct association *association);
