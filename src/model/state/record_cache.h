/* record_cache.h - the records of waiting jobs that are in memory.
 *
 * A record is several times the size of its job's entries in the indexes, and few of a long queue's
 * are ever looked at. So only some are kept, and record_of() reads the others again. Which are kept
 * differs from head to head, and changes nothing but speed. */
#pragma once

#include "model/state/state.h"

struct record_cache {
    struct record_slot *slots; /* the first is the first to be emptied */
    size_t count;
    size_t least; /* so many records are kept, and a few more when many jobs wait */
};

struct record_cache *record_cache_new(void);

/* Call these when a job begins to wait, and when it stops. Other jobs always have their records. */
void record_cache_add(const struct job *job);
void record_cache_remove(const struct job *job);

/* Frees the records that are too many. Call it while nothing points into any. */
void record_cache_trim(const struct state *state);
