/* limit_index.h - a policy's limits by party, since one policy may have thousands. */
#pragma once

#include "base/tree.h"
#include "wire/wire.h"

/* In the order of ITS_USER and its kin. */
#define PARTY_LETTERS "ugoaq"

struct limit_index {
    struct tree entries;
    uint64_t added;
    size_t of_rule[LIMIT__RULE__SHARES + 1];
    size_t of_party[sizeof PARTY_LETTERS - 1];
};

/* It points at the policy's limits, and so lasts through their move to another policy. */
struct limit_index limit_index_new(const Policy *policy);
void limit_index_free(struct limit_index *index);

/* The limit of the same party, rule and resource as `like`, or NULL. */
Limit *limit_index_find(const struct limit_index *index, const Limit *like);

/* For a limit that goes to the end of its policy's list, and for one that leaves it. */
void limit_index_add(struct limit_index *index, Limit *limit);
void limit_index_remove(struct limit_index *index, const Limit *limit);

#define GENERIC "PBS_GENERIC"

/* The limits that bind one party: its own, and the generic ones in whose place it has none, each in
 * the policy's order. The caller frees the array. */
const Limit **limits_for(const struct limit_index *index, const char *party, size_t *count);
