/* record_cache.h - the records of waiting jobs that are in memory.
 *
 * A record is several times the size of its job's place in the indexes, and few of a long line are
 * looked at. So only some are kept at hand, and the others are read again when needed.
 * Which those are differs from head to head, and changes nothing but speed. */
#pragma once

#include "model/state/state.h"

struct record_cache {
    struct job *jobs; /* the first is the first to be put away */
    size_t count;
    size_t least; /* so many are kept, and a few more for a long line */
};

struct record_cache *record_cache_new(void);

/* For a job that has come to wait, or waits no longer. */
void record_cache_add(const struct state *state, struct job *job);
void record_cache_remove(const struct state *state, struct job *job);

/* Returns the job, with its record in memory. NULL is fine. */
struct job *with_record(const struct state *state, const struct job *job);

/* Frees the records that are too many. Call it while nothing points into any. */
void record_cache_trim(const struct state *state);
