/* typed_gpus.h - counting the GPUs of a node that has several types.
 *
 * Its room has a slot for each type, after those of its resources. The heads do not know which
 * devices the agent gives to a job that names no type, so those count against every type. */
#pragma once

#include "model/resources/gpu_types.h"
#include "model/state/state.h"

struct gpu_types gpu_types_of(const struct node *node);

/* Whether the node has each type that the chunk names. */
bool has_gpu_types(const Chunk *chunk, const struct node *node);

/* Whether a node that has `slots` free can give the chunk so many GPUs of its types. */
bool typed_gpus_fit(const struct state *state, const Chunk *chunk, int64_t ngpus,
                    const struct node *node, const int64_t *slots);

int64_t piece_gpus(const Needs *needs, const struct piece *piece);

/* Adds what the piece holds, `times` times, to its node's counts of each type. */
void typed_gpus_count(const Needs *needs, const struct piece *piece, int64_t *counts,
                      int64_t times);

/* Call when the node's record has changed. */
void typed_gpus_recount(struct state *state, struct node *node);
