#include "model/state/record_cache.h"

#include <utlist.h>

#include "base/alloc.h"
#include "model/state/job_store.h"

enum {
    LEAST_KEPT = 1024,
    JOBS_PER_RECORD_KEPT = 16,
};

struct hand *hand_new(void)
{
    struct hand *hand = NEW(struct hand);

    hand->least = LEAST_KEPT;
    return hand;
}

/* The scheduler comes back to the first job of each shape. Of the others, the newest are cheapest
 * to free, since they are still in the processor's cache. */
void hand_add(const struct state *state, struct job *job)
{
    if (job->shape && job->shape->first == job)
        DL_APPEND(state->hand->jobs, job);
    else
        DL_PREPEND(state->hand->jobs, job);
    state->hand->count++;
}

void hand_remove(const struct state *state, struct job *job)
{
    DL_DELETE(state->hand->jobs, job);
    state->hand->count--;
}

struct job *at_hand(const struct state *state, const struct job *job)
{
    struct job *same_job = (struct job *)job;

    if (job && !job->record) {
        same_job->record = must(job_store_load(state, SHELF_JOBS, job->id));
        hand_add(state, same_job);
    }
    return same_job;
}

void put_records_away(const struct state *state)
{
    const struct hand *hand = state->hand;

    while (hand->count > hand->least + tree_count(&state->jobs) / JOBS_PER_RECORD_KEPT) {
        struct job *job = hand->jobs;

        hand_remove(state, job);
        wire_free(job->record);
        job->record = NULL;
    }
}
