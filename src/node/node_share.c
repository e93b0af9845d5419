#include "node/node_share.h"

#include <assert.h>

int64_t gpus_of_chunk(const Chunk *chunk)
{
    for (size_t i = 0; i < chunk->n_amounts; i++)
        if (same(chunk->amounts[i]->name, "ngpus"))
            return chunk->amounts[i]->number;
    return 0;
}

static bool is_first_on_its_node(const LaunchedJob *job, size_t i)
{
    for (size_t j = 0; job->n_chunks > 1 && j < i; j++)
        if (same(job->shares[j]->node, job->shares[i]->node))
            return false;
    return true;
}

struct node_share node_share_of(const Launch *launch)
{
    const LaunchedJob *job = launch->job;
    struct node_share share = {0};
    bool is_unlimited = false;

    for (size_t i = 0; i < job->n_shares; i++) {
        const Share *each = job->shares[i];
        bool is_here = same(each->node, launch->node);

        if (is_here && !share.first) {
            share.first = each;
            share.node_number = share.node_count;
        }
        share.node_count += is_first_on_its_node(job, i);
        share.all_ncpus += each->count * each->ncpus;
        if (!is_here)
            continue;
        share.ncpus += each->count * each->ncpus;
        share.ngpus += each->count * gpus_of_chunk(job->chunks[each->chunk]);
        share.mem_bytes += each->count * each->mem_bytes;
        is_unlimited |= each->mem_bytes == 0;
    }
    assert(share.first);
    share.mem_bytes *= !is_unlimited;
    return share;
}
