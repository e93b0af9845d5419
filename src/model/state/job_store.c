#include "model/state/job_store.h"
#include "base/alloc.h"
#include "model/state/format.h"

void job_store_save(struct state *state, enum shelf shelf, const JobRecord *job)
{
    format_of(state)->save_job(state->records, key_by_number(shelf, job->id), job);
}

JobRecord *job_store_load(const struct state *state, enum shelf shelf, uint64_t id)
{
    struct key key = key_by_number(shelf, id);
    struct bytes packed;

    return state->records->get(state->records, key_bytes(&key), &packed)
               ? format_of(state)->unpack_job(packed)
               : NULL;
}

JobRecord *job_store_load_after(const struct state *state, enum shelf shelf, uint64_t id)
{
    struct key cursor = key_by_number(shelf, id);
    struct bytes packed;

    return records_next(state->records, &cursor, &packed) ? format_of(state)->unpack_job(packed)
                                                          : NULL;
}
