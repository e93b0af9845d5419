#include "model/state/record_cache.h"

#include <utlist.h>

#include "base/alloc.h"
#include "model/state/job_store.h"

enum {
    LEAST_KEPT = 1024,
    JOBS_PER_RECORD_KEPT = 16,
};

struct record_cache *record_cache_new(void)
{
    struct record_cache *cache = NEW(struct record_cache);

    cache->least = LEAST_KEPT;
    return cache;
}

/* The scheduler comes back to the first job of each shape. Of the others, the newest are cheapest
 * to free, since they are still in the processor's cache. */
void record_cache_add(const struct job *job)
{
    struct record_cache *cache = job->slot->state->record_cache;

    if (job->shape && job->shape->first == job)
        DL_APPEND(cache->slots, job->slot);
    else
        DL_PREPEND(cache->slots, job->slot);
    cache->count++;
}

static void unlist(struct record_slot *slot)
{
    struct record_cache *cache = slot->state->record_cache;

    DL_DELETE(cache->slots, slot);
    cache->count--;
}

void record_cache_remove(const struct job *job)
{
    unlist(job->slot);
}

JobRecord *record_cache_load(const struct job *job)
{
    job->slot->record = must(job_store_load(job->slot->state, SHELF_JOBS, job->id));
    record_cache_add(job);
    return job->slot->record;
}

void record_cache_trim(const struct state *state)
{
    const struct record_cache *cache = state->record_cache;

    while (cache->count > cache->least + tree_count(&state->jobs) / JOBS_PER_RECORD_KEPT) {
        struct record_slot *slot = cache->slots;

        unlist(slot);
        wire_free(slot->record);
        slot->record = NULL;
    }
}
