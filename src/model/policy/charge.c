#include "model/policy/charge.h"

#include <inttypes.h>
#include <sys/param.h>
#include <xxhash.h>

#include "model/policy/queue.h"
#include "model/resources/needs.h"

enum {
    HOUR_S = 3600
};

/* More than any job can cost at a sane rate, and safe to sum. */
#define MAX_CHARGE (INT64_C(1) << 50)

static bool charges_hours(const struct state *state, const struct queue *queue)
{
    return CHOSEN(charge_policy, POLICY_TEXT(state, queue, charge_policy)) == CHARGE_CORE_HOURS;
}

static int64_t capped(__int128 amount)
{
    return (int64_t)MIN(MAX(amount, 0), MAX_CHARGE);
}

int64_t charge_for(const struct state *state, const struct queue *queue, int64_t ncpus,
                   int64_t walltime_s)
{
    __int128 core_s =
        (__int128)ncpus * MAX(walltime_s, POLICY_NUMBER(state, queue, charge_min_walltime_s));
    int64_t rate = MILLION;
    struct error unused;

    if (charges_hours(state, queue))
        core_s = MAX((core_s + HOUR_S - 1) / HOUR_S, 1) * HOUR_S;
    parse_decimal(POLICY_TEXT(state, queue, charge_rate), &rate, &unused);
    return capped(((__int128)capped(core_s) * rate + MILLION / 2) / MILLION);
}

int64_t charge_hour_ms(const struct key *key)
{
    return (int64_t)get_u64(key->data + 1);
}

static struct key key_for(const ChargeRecord *names, int64_t time_ms)
{
    struct key key = key_by_number(SHELF_CHARGES, (uint64_t)(time_ms - time_ms % HOUR_MS));
    struct text packed = {0};

    wire_pack(names, &packed);

    XXH128_hash_t hash = XXH3_128bits(packed.data, packed.size);

    key_add_number(&key, hash.high64);
    key_add_number(&key, hash.low64);
    text_free(&packed);
    return key;
}

void charge_attempt(struct state *state, struct job *job, const Ending *ending)
{
    JobRecord *record = record_of(job);
    int64_t ncpus = needs_ncpus(record->needs, &job->fit);
    ChargeRecord sum = CHARGE_RECORD__INIT;

    if (ending->cause == ENDING__CAUSE__UNSTARTED || record->attempt->n_awaited > 0)
        return;

    int64_t charge = charge_for(state, job->queue, ncpus, ending->walltime_ms / 1000);

    record->charged_core_seconds = capped((__int128)record->charged_core_seconds + charge);
    sum.user = record->owner;
    sum.group = record->spec->group;
    sum.account = record->spec->account;
    sum.queue = record->queue;

    struct key key = key_for(&sum, state->server->now_ms);
    ChargeRecord *before = records_load(state->records, key, &charge_record__descriptor);

    if (before)
        sum = *before;
    sum.jobs += ending == record->attempt->ending;
    sum.charged_core_seconds = capped((__int128)sum.charged_core_seconds + charge);
    sum.core_ms = capped(sum.core_ms + (__int128)ncpus * ending->walltime_ms);
    sum.cput_ms = capped((__int128)sum.cput_ms + ending->cput_ms);
    records_save(state->records, key, &sum);
    wire_free(before);
}

struct outcome warn_of_charge(const struct state *state, const JobRecord *job,
                              const struct queue *queue)
{
    int64_t least_s = POLICY_NUMBER(state, queue, charge_min_walltime_s);
    bool by_hours = charges_hours(state, queue);

    if (!job->walltime_s || job->walltime_s >= MAX(least_s, by_hours ? HOUR_S : 0))
        return done();

    int64_t ncpus = needs_ncpus(job->needs, NULL);

    return done_but(
        "queue %s charges %s%s, so this job of %s, which uses at most %" PRId64
        " core-seconds, is charged %" PRId64 "; a queue that charges core-seconds costs less",
        queue->name, job->walltime_s < least_s ? "every core for at least " : "whole core-hours",
        job->walltime_s < least_s ? show_duration(least_s).text : "",
        show_duration(job->walltime_s).text, ncpus * job->walltime_s,
        charge_for(state, queue, ncpus, job->walltime_s));
}
