#include "model/placement/typed_gpus.h"

#include <sys/param.h>

#include "model/state/format.h"

struct gpu_types gpu_types_of(const struct node *node)
{
    return gpu_types_available(AMOUNTS(node->record, available), node->capacity.of[NGPUS]);
}

bool has_gpu_types(const Chunk *chunk, const struct node *node)
{
    struct gpu_types asked = gpu_types_asked(chunk, 0);
    struct gpu_types there = gpu_types_of(node);

    for (size_t i = 0; i < asked.count; i++)
        if (gpu_types_find(&there, asked.all[i].name) == there.count)
            return false;
    return true;
}

bool typed_gpus_fit(const struct state *state, const Chunk *chunk, int64_t ngpus,
                    const struct node *node, const int64_t *slots)
{
    if (ngpus == 0 || !amounts_find(AMOUNTS(chunk, amounts), "gpu_type") || !format_has(state, 2))
        return true;

    struct gpu_types asked = gpu_types_asked(chunk, ngpus);
    struct gpu_types there = gpu_types_of(node);

    for (size_t i = 0; i < asked.count; i++) {
        size_t type = gpu_types_find(&there, asked.all[i].name);

        if (type == there.count ||
            asked.all[i].count >
                (node->gpu_type_count ? slots[state->node_slots + type] : there.all[type].count))
            return false;
    }
    return true;
}

int64_t piece_gpus(const Needs *needs, const struct piece *piece)
{
    return piece->count * chunk_gpus(needs->chunks[piece->chunk]) + piece->extra_gpus;
}

void typed_gpus_count(const Needs *needs, const struct piece *piece, int64_t *counts, int64_t times)
{
    if (piece->node->gpu_type_count == 0)
        return;

    int64_t ngpus = piece_gpus(needs, piece);
    struct gpu_types asked = gpu_types_asked(needs->chunks[piece->chunk], ngpus);
    struct gpu_types there = gpu_types_of(piece->node);

    for (size_t type = 0; type < there.count; type++) {
        size_t i = gpu_types_find(&asked, there.all[type].name);

        counts[type] += times * (i < asked.count ? asked.all[i].count : asked.count ? 0 : ngpus);
    }
}

void typed_gpus_recount(struct state *state, struct node *node)
{
    struct gpu_types there = gpu_types_of(node);

    node->gpu_type_count = there.count > 1 ? there.count : 0;
    state->gpu_type_slots = MAX(state->gpu_type_slots, node->gpu_type_count);
    for (size_t type = 0; type < MAX_GPU_TYPES; type++)
        node->free_gpus[type] = type < node->gpu_type_count ? there.all[type].count : 0;
    if (node->gpu_type_count == 0)
        return;
    TREE_EACH (const struct node_job, allocation, &node->allocations)
        EACH_PIECE (piece, &allocation->job->fit)
            if (piece->node == node)
                typed_gpus_count(record_of(allocation->job)->needs, piece, node->free_gpus, -1);
}
