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
    struct record_cache *record_cache = NEW(struct record_cache);

    record_cache->least = LEAST_KEPT;
    return record_cache;
}

/* The scheduler comes back to the first job of each shape. Of the others, the newest are cheapest
 * to free, since they are still in the processor's cache. */
void record_cache_add(const struct state *state, struct job *job)
{
    if (job->shape && job->shape->first == job)
        DL_APPEND(state->record_cache->jobs, job);
    else
        DL_PREPEND(state->record_cache->jobs, job);
    state->record_cache->count++;
}

void record_cache_remove(const struct state *state, struct job *job)
{
    DL_DELETE(state->record_cache->jobs, job);
    state->record_cache->count--;
}

struct job *with_record(const struct state *state, const struct job *job)
{
    struct job *same_job = (struct job *)job;

    if (job && !job->record) {
        same_job->record = must(job_store_load(state, SHELF_JOBS, job->id));
        record_cache_add(state, same_job);
    }
    return same_job;
}

void record_cache_trim(const struct state *state)
{
    const struct record_cache *record_cache = state->record_cache;

    while (record_cache->count >
           record_cache->least + tree_count(&state->jobs) / JOBS_PER_RECORD_KEPT) {
        struct job *job = record_cache->jobs;

        record_cache_remove(state, job);
        wire_free(job->record);
        job->record = NULL;
    }
}
