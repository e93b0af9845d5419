#include "model/state/job_store.h"

#include "model/state/format.h"

/* Until a migration has moved it, an unfinished job is where the last format had it. */
struct shelves {
    enum shelf now, before;
};

static struct shelves shelves_for(const struct state *state, enum shelf shelf)
{
    if (shelf != SHELF_JOBS)
        return (struct shelves){shelf, shelf};
    return (struct shelves){
        format_of(state)->jobs_shelf,
        state->formats[state->server->version - format_is_migrating(state)]->jobs_shelf};
}

void job_store_save(struct state *state, enum shelf shelf, const JobRecord *job)
{
    struct shelves shelves = shelves_for(state, shelf);

    format_of(state)->save_job(state->records, key_by_number(shelves.now, job->id), job);
    if (shelves.before != shelves.now)
        records_erase(state->records, key_by_number(shelves.before, job->id));
}

void job_store_erase(struct state *state, enum shelf shelf, uint64_t id)
{
    struct shelves shelves = shelves_for(state, shelf);

    records_erase(state->records, key_by_number(shelves.now, id));
    if (shelves.before != shelves.now)
        records_erase(state->records, key_by_number(shelves.before, id));
}

static bool get(const struct state *state, struct key key, struct bytes *packed)
{
    return state->records->get(state->records, key_bytes(&key), packed);
}

JobRecord *job_store_load(const struct state *state, enum shelf shelf, uint64_t id)
{
    struct shelves shelves = shelves_for(state, shelf);
    struct bytes packed;
    bool is_found =
        get(state, key_by_number(shelves.now, id), &packed) ||
        (shelves.before != shelves.now && get(state, key_by_number(shelves.before, id), &packed));

    return is_found ? format_of(state)->unpack_job(packed) : NULL;
}

JobRecord *job_store_load_after(const struct state *state, enum shelf shelf, uint64_t id)
{
    struct shelves shelves = shelves_for(state, shelf);
    struct key now = key_by_number(shelves.now, id), before = key_by_number(shelves.before, id);
    struct bytes packed, unmoved;
    bool is_found = records_next(state->records, &now, &packed);

    if (shelves.before != shelves.now && records_next(state->records, &before, &unmoved) &&
        (!is_found || get_u64(before.data + 1) < get_u64(now.data + 1)))
        return format_of(state)->unpack_job(unmoved);
    return is_found ? format_of(state)->unpack_job(packed) : NULL;
}
