#include "model/jobs/history.h"

#include "base/alloc.h"
#include "model/jobs/steps.h"
#include "model/state/blob.h"
#include "model/state/element_numbers.h"
#include "model/state/format.h"
#include "model/state/job_store.h"

/* A job whose submitter waits for its exit status is kept this much longer, even with history off.
 */
#define WATCHED_MS (UINT64_C(600) * 1000)

static struct key age_key(const JobRecord *job)
{
    struct key key = key_by_number(SHELF_HISTORY_BY_AGE,
                                   (uint64_t)job->ended_ms + (job->spec->watched ? WATCHED_MS : 0));

    key_add_number(&key, job->id);
    return key;
}

int64_t history_kept_s(const ServerRecord *server)
{
    return server->history_enabled ? server->history_s : 0;
}

static int64_t due_ms(const struct state *state, const struct key *age)
{
    return (int64_t)get_u64(age->data + 1) + 1000 * history_kept_s(state->server);
}

void history_add(struct state *state, JobRecord *job)
{
    job->changed_ms = job->ended_ms = state->server->now_ms;
    blob_release(state->records, &job->spec->script);
    if (!state->server->history_enabled && !job->spec->watched) {
        history_destroy(state, job);
        return;
    }

    struct key age = age_key(job);

    job_store_save(state, SHELF_HISTORY, job);
    state->records->put(state->records, key_bytes(&age), (struct bytes){0});
}

void history_destroy(struct state *state, JobRecord *job)
{
    blob_release(state->records, &job->spec->command);
    blob_release(state->records, &job->spec->environment);
    element_numbers_forget(state, job);
    steps_forget(state, job->id);
    job_store_erase(state, SHELF_HISTORY, job->id);
    records_erase(state->records, age_key(job));
}

bool history_has(const struct state *state, uint64_t id)
{
    struct key key = key_by_number(SHELF_HISTORY, id);
    struct bytes unused;

    return state->records->get(state->records, key_bytes(&key), &unused);
}

JobRecord *history_load(const struct state *state, uint64_t id)
{
    return job_store_load(state, SHELF_HISTORY, id);
}

JobRecord *history_load_after(const struct state *state, uint64_t id)
{
    return job_store_load_after(state, SHELF_HISTORY, id);
}

uint64_t history_id_after(const struct state *state, uint64_t id)
{
    struct key key = key_by_number(SHELF_HISTORY, id);

    return records_next(state->records, &key, NULL) ? get_u64(key.data + 1) : 0;
}

int64_t history_due_ms(const struct state *state)
{
    struct key oldest = key_by_number(SHELF_HISTORY_BY_AGE, state->history_from_ms);

    return records_next(state->records, &oldest, NULL) ? due_ms(state, &oldest) : NEVER;
}

int64_t history_count_until(const struct state *state, int64_t time_ms, int64_t most)
{
    struct key age = key_by_number(SHELF_HISTORY_BY_AGE, state->history_from_ms);
    int64_t count = 0;

    while (count < most && records_next(state->records, &age, NULL) &&
           (int64_t)get_u64(age.data + 1) <= time_ms)
        count++;
    return count;
}

void history_expire(struct state *state, int max_jobs)
{
    struct key age = key_by_number(SHELF_HISTORY_BY_AGE, state->history_from_ms);

    while (max_jobs > 0 && records_next(state->records, &age, NULL) &&
           due_ms(state, &age) <= state->server->now_ms) {
        JobRecord *job = must(history_load(state, get_u64(age.data + 1 + sizeof(uint64_t))));

        state->history_from_ms = get_u64(age.data + 1);
        max_jobs -= format_of(state)->weigh_for_slice(job);
        max_jobs -= steps_forget(state, job->id);
        history_destroy(state, job);
        wire_free(job);
    }
}
