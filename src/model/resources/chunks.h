/* chunks.h - a job's chunks, and the three ways to write them. */
#pragma once

#include "model/resources/amount.h"

enum {
    MAX_CHUNKS = 256,    /* that are joined with '+' */
    MAX_PARTS = 1 << 20, /* their counts together */
    UNSPECIFIED = -1,
};

/* Each adds chunks to a job that has none. What the text leaves out is not set.
 *
 *     select   "2:ncpus=4:mem=8gb+1:ncpus=1"
 *     nodes    "2:ppn=4:bigmem+n7"
 *     units    "4-16" */
struct outcome select_parse(const struct state *state, Needs *needs, const char *text);
struct outcome nodes_parse(const struct state *state, Needs *needs, const char *text);
struct outcome units_parse(Needs *needs, Unit unit, const Amount *range);

Chunk *add_chunk(Needs *needs);
bool chunk_has(const Chunk *chunk, const char *resource);
void chunk_set(Chunk *chunk, Amount *amount); /* takes it over */

int64_t count_parts(const Needs *needs);
void print_chunk(struct text *to, const Chunk *chunk);

/* "ncpus=4:mem=8gb", for all the parts of a share of the chunk together. */
void print_share(struct text *to, const Chunk *chunk, const Share *share);
/* The fewest nodes that its parts could lie on, were those large enough. */
int64_t least_nodes(const Needs *needs);
