/* job_id.h - jobs' ids, and how they are written.
 *
 * A job's id is its number. That of an array's element has the top bit set, then the array's
 * number, then its index, so that one array's elements lie together in every ordered collection. */
#pragma once

#include "model/state/index_range.h"
#include "model/state/state.h"

#define ELEMENT_BIT (UINT64_C(1) << 63)
#define MAX_ARRAY_NUMBER ((ELEMENT_BIT >> INDEX_BITS) - 1)

static inline bool is_element(uint64_t id)
{
    return id & ELEMENT_BIT;
}

static inline uint64_t element_id(uint64_t array, int64_t index)
{
    return ELEMENT_BIT | array << INDEX_BITS | (uint64_t)index;
}

/* The job's own, or its array's. */
static inline uint64_t job_number(uint64_t id)
{
    return is_element(id) ? (id & ~ELEMENT_BIT) >> INDEX_BITS : id;
}

static inline int64_t element_index(uint64_t id)
{
    return (int64_t)(id & MAX_INDEX);
}

struct job_name {
    char text[40 + MAX_NAME_LENGTH];
};

/* "7.muster", "7[].muster" or "7[3].muster". The first has to look the job up. */
struct job_name job_name(const struct state *state, uint64_t id);
struct job_name name_of(const struct state *state, const JobRecord *job);

/* The unfinished job of that id, or for an element that has no record, its array. NULL if there is
 * neither. */
const struct job *job_or_its_array(const struct state *state, uint64_t id);

/* Reads "7", "7[]" or "7[3]", then perhaps ".muster" and "@muster". Returns 0 if that is no job of
 * this cluster. If `indices` is not NULL, "7[1-9]" is taken too: its id is the array's, and the
 * text in the brackets is added to `indices`. */
uint64_t job_id_from_name(const struct state *state, const char *name, struct text *indices);

/* Fills in an output path: %j is the job's number, %J its full id, %a its index in its array, %% a
 * percent sign. The caller frees the result. */
char *job_expand_path(const struct state *state, const JobRecord *job, const char *pattern);
