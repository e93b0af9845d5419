#include "model/resources.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

const char *resource_name(enum resource resource)
{
    static const char *const names[RESOURCE_COUNT] = {[NCPUS] = "ncpus", [MEM] = "mem"};

    return names[resource];
}

struct shown show_amount(enum resource resource, int64_t amount)
{
    struct shown shown;

    if (resource == MEM)
        return show_size(amount);
    snprintf(shown.text, sizeof shown.text, "%" PRId64, amount);
    return shown;
}

void resources_add(struct resources *total, struct resources part, int64_t times)
{
    EACH_RESOURCE (r)
        total->of[r] += times * part.of[r];
}

int64_t resources_fit(struct resources room, struct resources part)
{
    int64_t count = INT64_MAX;

    assert(part.of[NCPUS] > 0);
    EACH_RESOURCE (r) {
        if (part.of[r] == 0)
            continue;
        if (room.of[r] < part.of[r])
            return 0;
        count = MIN(count, room.of[r] / part.of[r]);
    }
    return count;
}

struct resources chunk_needs(const Chunk *chunk)
{
    return (struct resources){{[NCPUS] = chunk->ncpus, [MEM] = chunk->mem_bytes}};
}

struct resources job_needs(const JobRecord *job)
{
    struct resources total = {0};

    for (size_t i = 0; i < job->n_chunks; i++)
        resources_add(&total, chunk_needs(job->chunks[i]), job->chunks[i]->count);
    return total;
}

struct resources node_capacity(const NodeRecord *node)
{
    return (struct resources){{
        [NCPUS] = node->ncpus ? node->ncpus : node->machine->ncpus,
        [MEM] = node->mem_bytes ? node->mem_bytes : node->machine->mem_bytes,
    }};
}
