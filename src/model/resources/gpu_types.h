/* gpu_types.h - the resource gpu_type, which says how a node's or a chunk's GPUs divide into types.
 *
 * It is "a100", or for several "a100:2,v100:1". A node's devices are numbered in that order. Types
 * with no count share the GPUs that the others leave. */
#pragma once

#include "base/units.h"
#include "model/resources/amount.h"
#include "model/state/slots.h"

struct gpu_types {
    struct gpu_type {
        char name[MAX_NAME_LENGTH + 1];
        int64_t count;
    } all[MAX_GPU_TYPES];
    size_t count;
};

/* Those of a node that has `ngpus` in all. */
struct gpu_types gpu_types_available(struct amounts available, int64_t ngpus);

/* Those of a request for `ngpus`. Its counts are proportions, since they may be for each task. */
struct gpu_types gpu_types_asked(const Chunk *chunk, int64_t ngpus);

/* The position of that type, in any letter case, or else their count. */
size_t gpu_types_find(const struct gpu_types *types, const char *name);

int64_t chunk_gpus(const Chunk *chunk);
