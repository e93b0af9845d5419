#include "model/state/job_store.h"
#include "base/alloc.h"

void job_store_save(struct state *state, enum shelf shelf, const JobRecord *job)
{
    records_save(state->records, key_by_number(shelf, job->id), job);
}

JobRecord *job_store_load(const struct state *state, enum shelf shelf, uint64_t id)
{
    return records_load(state->records, key_by_number(shelf, id), &job_record__descriptor);
}

JobRecord *job_store_load_after(const struct state *state, enum shelf shelf, uint64_t id)
{
    struct key cursor = key_by_number(shelf, id);
    struct bytes packed;

    return records_next(state->records, &cursor, &packed) ? must(WIRE_UNPACK(job_record, packed))
                                                          : NULL;
}
