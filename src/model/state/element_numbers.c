#include "model/state/element_numbers.h"

#include "model/state/index_range.h"
#include "model/state/job_id.h"
#include "model/state/job_store.h"

static uint64_t last_number(const JobRecord *array)
{
    return array->id + (uint64_t)ranges_count(RANGES(array->array, indices));
}

void element_numbers_take(struct state *state, JobRecord *array)
{
    struct key key = key_by_number(SHELF_ELEMENT_NUMBERS, last_number(array));
    uint8_t id[sizeof array->id];

    put_u64(id, array->id);
    state->records->put(state->records, key_bytes(&key), (struct bytes){id, sizeof id});
    state->server->last_job_id = last_number(array);
    array->array->numbered = true;
}

void element_numbers_forget(struct state *state, const JobRecord *job)
{
    if (job->array && job->array->numbered)
        records_erase(state->records, key_by_number(SHELF_ELEMENT_NUMBERS, last_number(job)));
}

uint64_t element_number_of(const JobRecord *array, int64_t index)
{
    if (!array->array->numbered)
        return 0;
    return array->id + 1 + (uint64_t)ranges_position(RANGES(array->array, indices), index);
}

uint64_t id_with_number(const struct state *state, uint64_t number)
{
    struct key key = key_by_number(SHELF_ELEMENT_NUMBERS, number - 1);
    struct bytes id;

    if (state_job(state, number) || !records_next(state->records, &key, &id) ||
        get_u64(id.data) >= number)
        return number;

    uint64_t array_id = get_u64(id.data);
    const struct job *live = state_job(state, array_id);
    JobRecord *finished = live ? NULL : must(job_store_load(state, SHELF_HISTORY, array_id));
    const Array *array = (live ? record_of(live) : finished)->array;
    int64_t index = ranges_at(RANGES(array, indices), (int64_t)(number - array_id - 1));

    wire_free(finished);
    return element_id(array_id, index);
}

uint64_t own_number(const JobRecord *job)
{
    return job->element_number ? job->element_number : job_number(job->id);
}
