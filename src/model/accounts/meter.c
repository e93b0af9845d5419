#include "model/accounts/meter.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "model/accounts/account.h"
#include "model/state/format.h"
#include "model/state/job_state.h"

enum {
    MAX_ACCOUNT_BYTES = 200 /* of what -A has named, so that a key has room for any user */
};

static struct key meter_key(const char *account, const char *user)
{
    struct key key = key_on(SHELF_METERS);

    key_add(&key, account, strnlen(account, MAX_ACCOUNT_BYTES));
    key_add(&key, "", 1);
    key_add(&key, user, strnlen(user, MAX_USER_LENGTH));
    key_add(&key, "", 1);
    return key;
}

/* The latest comes first, since a store can only seek forward. */
static struct key at_hour(struct key meter, int64_t time_ms)
{
    key_add_number(&meter, ~(uint64_t)(time_ms / HOUR_MS));
    return meter;
}

struct meter_totals {
    int64_t totals[METERED_COUNT], rates[METERED_COUNT];
};

/* From the last one that was taken in the hour of `hour_ms` or before. */
static struct meter_totals read_at(const struct state *state, const struct key *meter,
                                   int64_t hour_ms, int64_t time_ms)
{
    struct key key = at_hour(*meter, hour_ms);
    struct meter_totals reading = {0};
    struct pair found;

    if (hour_ms < 0 || !state->records->seek(state->records, key_bytes(&key), meter->size, &found))
        return reading;

    MeterReading *last = must(WIRE_UNPACK(meter_reading, found.value));

    for (size_t i = 0; i < MIN(last->n_rates, COUNT(reading.rates)); i++) {
        reading.rates[i] = last->rates[i];
        reading.totals[i] =
            (int64_t)((uint64_t)last->totals[i] +
                      (uint64_t)last->rates[i] * (uint64_t)(time_ms / 1000 - last->as_of_s));
    }
    wire_free(last);
    return reading;
}

static void save(struct state *state, const struct key *meter, struct meter_totals *reading)
{
    MeterReading record = METER_READING__INIT;

    record.as_of_s = state->server->now_ms / 1000;
    record.totals = reading->totals;
    record.rates = reading->rates;
    record.n_totals = record.n_rates = METERED_COUNT;
    records_save(state->records, at_hour(*meter, state->server->now_ms), &record);
}

void meter_job(struct state *state, const struct job *job, int64_t times)
{
    const JobRecord *record = record_of(job);
    const Tariff *tariff = record->attempt->tariff;

    if (!tariff || !job_holds_cpus(record))
        return;

    struct key meter =
        meter_key(*record->spec->account ? record->spec->account : ROOT_ACCOUNT, record->owner);
    struct meter_totals reading =
        read_at(state, &meter, state->server->now_ms, state->server->now_ms);

    reading.rates[METERED_CPUS] += times * tariff->ncpus;
    reading.rates[METERED_GPUS] += times * tariff->ngpus;
    reading.rates[METERED_MEM_MB] += times * (job_held(state, record, &job->fit).of[MEM] / MIB);
    reading.rates[METERED_MILLIBILLING] += times * (tariff->billing / 1000);
    save(state, &meter, &reading);
}

void meter_capacity(struct state *state)
{
    if (!state->has_new_capacity || !format_has(state, 2))
        return;

    struct key meter = meter_key("", "");
    struct meter_totals reading =
        read_at(state, &meter, state->server->now_ms, state->server->now_ms);
    int64_t rates[METERED_COUNT] = {[METERED_CPUS] = state->capacity.ncpus,
                                    [METERED_GPUS] = state->capacity.ngpus,
                                    [METERED_MEM_MB] = state->capacity.mem_mb,
                                    [METERED_CPUS_DOWN] = state->capacity.ncpus_down};

    state->has_new_capacity = false;
    if (memcmp(reading.rates, rates, sizeof rates) != 0) {
        memcpy(reading.rates, rates, sizeof rates);
        save(state, &meter, &reading);
    }
}

struct key meter_cursor(const char *account, const char *user)
{
    return at_hour(meter_key(account, user), 0);
}

bool next_meter(const struct state *state, struct key *cursor, int64_t from_ms, int64_t until_ms,
                int64_t now_ms, struct meter_use *use)
{
    if (!records_next(state->records, cursor, NULL))
        return false;
    use->account = (const char *)cursor->data + 1;
    use->user = use->account + strlen(use->account) + 1;

    struct key meter = meter_key(use->account, use->user);
    struct meter_totals first = read_at(state, &meter, from_ms - 1, MIN(from_ms, now_ms));
    struct meter_totals last = read_at(state, &meter, until_ms - 1, MIN(until_ms, now_ms));

    for (int i = 0; i < METERED_COUNT; i++)
        use->seconds[i] = (int64_t)((uint64_t)last.totals[i] - (uint64_t)first.totals[i]);
    *cursor = at_hour(meter, 0);
    return true;
}
