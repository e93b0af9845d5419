#include "model/policy/charge.h"

#include <inttypes.h>
#include <sys/param.h>
#include <xxhash.h>

#include "base/alloc.h"
#include "model/accounts/qos.h"
#include "model/policy/budget.h"
#include "model/policy/queue.h"
#include "model/resources/resource.h"
#include "model/state/format.h"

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

static int64_t millionths_in(const char *decimal)
{
    int64_t millionths = MILLION;
    struct error unused;

    parse_decimal(decimal, &millionths, &unused);
    return millionths;
}

/* With no weights, a CPU is 1 and all else is free. */
static int64_t billing_of(const struct state *state, const struct queue *queue,
                          const struct resources *held)
{
    const Policy *policy =
        queue->record->policy->n_charge_weights ? queue->record->policy : state->server->policy;
    bool takes_most =
        CHOSEN(charge_combination, POLICY_TEXT(state, queue, charge_combination)) == CHARGE_MAX;
    __int128 of_nodes = policy->n_charge_weights ? 0 : (__int128)held->of[NCPUS] * MILLION;
    __int128 of_cluster = 0;

    for (size_t i = 0; i < policy->n_charge_weights; i++) {
        const Amount *weight = policy->charge_weights[i];
        struct resource resource = resource_in(state, weight->slot);
        __int128 part = (__int128)held->of[weight->slot] * weight->number /
                        (resource.type == TYPE__SIZE      ? GIB
                         : resource.type == TYPE__DECIMAL ? MILLION
                                                          : 1);

        if (resource.level == OF_CLUSTER)
            of_cluster += part;
        else
            of_nodes = takes_most ? MAX(of_nodes, part) : of_nodes + part;
    }
    return capped(of_nodes + of_cluster);
}

Tariff tariff_for(const struct state *state, const JobRecord *job, const struct queue *queue,
                  const struct fit *fit)
{
    struct resources held = job_held(state, job, fit);
    Tariff tariff = TARIFF__INIT;

    tariff.ncpus = held.of[NCPUS];
    tariff.ngpus = held.of[NGPUS];
    tariff.billing = billing_of(state, queue, &held);
    tariff.rate = millionths_in(POLICY_TEXT(state, queue, charge_rate));
    tariff.usage_factor = millionths_in(qos_of(state, job)->record->usage_factor);
    tariff.min_walltime_s = POLICY_NUMBER(state, queue, charge_min_walltime_s);
    tariff.by_hours = charges_hours(state, queue);
    tariff.covered_s = format_has(state, 2) ? job->walltime_s : 0;
    return tariff;
}

static int64_t times_decimal(int64_t amount, int64_t millionths)
{
    return capped(((__int128)amount * millionths + MILLION / 2) / MILLION);
}

struct cost cost_of(const Tariff *tariff, int64_t walltime_s)
{
    int64_t paid_s = tariff->covered_s ? MIN(walltime_s, tariff->covered_s) : walltime_s;
    int64_t billed_s = times_decimal(MAX(paid_s, tariff->min_walltime_s), tariff->billing);

    if (tariff->by_hours)
        billed_s = MAX((billed_s + HOUR_S - 1) / HOUR_S, 1) * HOUR_S;

    struct cost cost = {{[CORE_HOURS] = capped((__int128)tariff->ncpus * paid_s),
                         [GPU_HOURS] = capped((__int128)tariff->ngpus * paid_s),
                         [BILLING_HOURS] = times_decimal(capped(billed_s), tariff->rate)}};

    ARRAY_EACH (seconds, cost.seconds)
        *seconds = times_decimal(*seconds, tariff->usage_factor);
    return cost;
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

static void add_to_sums(struct state *state, const JobRecord *job, const Ending *ending,
                        int64_t ncpus, int64_t charge)
{
    ChargeRecord sum = CHARGE_RECORD__INIT;

    sum.user = job->owner;
    sum.group = job->spec->group;
    sum.account = job->spec->account;
    sum.queue = job->queue;

    struct key key = key_for(&sum, state->server->now_ms);
    ChargeRecord *before = records_load(state->records, key, &charge_record__descriptor);

    if (before)
        sum = *before;
    sum.jobs += ending == job->attempt->ending;
    sum.charged_core_seconds = capped((__int128)sum.charged_core_seconds + charge);
    sum.core_ms = capped(sum.core_ms + (__int128)ncpus * ending->walltime_ms);
    sum.cput_ms = capped((__int128)sum.cput_ms + ending->cput_ms);
    records_save(state->records, key, &sum);
    wire_free(before);
}

static bool is_paid_for(const struct state *state, const JobRecord *job, const Ending *ending)
{
    if (job->attempt->rerun_by_owner || (ending == job->attempt->ending && !format_has(state, 2)))
        return true;
    if (ending->cause != ENDING__CAUSE__LOST)
        return true;
    return job->attempt->preempted_by ? state->server->charges_preempted_attempts
                                      : state->server->charges_lost_attempts;
}

int64_t charge_attempt(struct state *state, struct job *job, const Ending *ending)
{
    JobRecord *record = record_of(job);
    bool is_paid = is_paid_for(state, record, ending);

    if (ending->cause == ENDING__CAUSE__UNSTARTED || record->attempt->n_awaited > 0 ||
        !(is_paid || format_has(state, 2)))
        return 0;

    Tariff tariff = record->attempt->tariff ? *record->attempt->tariff
                                            : tariff_for(state, record, job->queue, &job->fit);
    struct cost cost = is_paid ? cost_of(&tariff, ending->walltime_ms / 1000) : (struct cost){0};
    int64_t charge = cost.seconds[BILLING_HOURS];

    record->charged_core_seconds = capped((__int128)record->charged_core_seconds + charge);
    add_to_sums(state, record, ending, tariff.ncpus, charge);
    if (format_has(state, 2))
        budgets_spend(state, job, &cost);
    return charge;
}

struct outcome warn_of_charge(const struct state *state, const JobRecord *job,
                              const struct queue *queue)
{
    int64_t least_s = POLICY_NUMBER(state, queue, charge_min_walltime_s);
    bool by_hours = charges_hours(state, queue);

    if (!job->walltime_s || job->walltime_s >= MAX(least_s, by_hours ? HOUR_S : 0))
        return done();

    Tariff tariff = tariff_for(state, job, queue, NULL);

    return done_but(
        "queue %s charges %s%s, so this job of %s, which uses at most %" PRId64
        " core-seconds, is charged %" PRId64 "; a queue that charges core-seconds costs less",
        queue->name, job->walltime_s < least_s ? "every core for at least " : "whole core-hours",
        job->walltime_s < least_s ? show_duration(least_s).text : "",
        show_duration(job->walltime_s).text, tariff.ncpus * job->walltime_s,
        cost_of(&tariff, job->walltime_s).seconds[BILLING_HOURS]);
}
