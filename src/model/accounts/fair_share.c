#include "model/accounts/fair_share.h"

#include "base/alloc.h"
#include "model/accounts/account.h"
#include "model/accounts/tally.h"
#include "model/resources/needs.h"
#include "model/state/format.h"
#include <sys/param.h>

static void refresh_shares(const struct state *state, struct usage *usage)
{
    size_t count;
    const Limit **limits = limits_for(&state->limits, usage->party, &count);

    usage->shares = 1;
    for (size_t i = 0; i < count; i++)
        if (limits[i]->rule == LIMIT__RULE__SHARES)
            usage->shares = limits[i]->amount->number;
    free(limits);
}

void usage_refresh_shares(struct state *state)
{
    TREE_EACH (struct usage, usage, &state->usages)
        if (*usage->party != 'a')
            refresh_shares(state, usage);
}

struct usage *usage_add(struct state *state, UsageRecord *record)
{
    struct usage *usage = NEW(struct usage);

    *usage = (struct usage){record->party, record};
    refresh_shares(state, usage);
    tree_insert(&state->usages, usage);
    return usage;
}

struct usage *usage_of(struct state *state, const char *party)
{
    struct usage *usage = tree_find(&state->usages, &party);

    if (usage)
        return usage;

    UsageRecord *record = WIRE_NEW(usage_record);

    wire_set(&record->party, party);
    return usage_add(state, record);
}

/* Everyone's is halved at the same moments, which is exact in integers and keeps the proportions.
 */
static int64_t decayed_core_ms(const struct state *state, const UsageRecord *record, int64_t now_ms)
{
    int64_t half_life_ms = 1000 * state->server->half_life_s;
    int64_t halvings = now_ms / half_life_ms - record->as_of_ms / half_life_ms;

    return halvings < 63 ? record->core_ms >> (halvings > 0 ? halvings : 0) : 0;
}

static int64_t saturated(__int128 core_ms)
{
    return (int64_t)MIN(core_ms, INT64_MAX);
}

int64_t usage_core_ms(const struct state *state, const struct usage *usage, int64_t now_ms)
{
    return saturated(decayed_core_ms(state, usage->record, now_ms) +
                     ((__int128)usage->millicores * now_ms - usage->millicores_since) / 1000);
}

void usage_save(struct state *state, const struct usage *usage)
{
    records_save(state->records, key_by_name(SHELF_USAGE, usage->party), usage->record);
}

void usage_add_past(struct state *state, const struct usage *usage, __int128 core_ms)
{
    UsageRecord *record = usage->record;

    record->core_ms = saturated(decayed_core_ms(state, record, state->server->now_ms) + core_ms);
    record->as_of_ms = state->server->now_ms;
    usage_save(state, usage);
}

/* Heads differ in which unused ones they have in memory, so those must leave no record. */
void usage_reset(struct state *state, const struct usage *usage)
{
    UsageRecord *record = usage->record;

    free(record->spent_s);
    *record = (UsageRecord){record->base, record->party};
    records_erase(state->records, key_by_name(SHELF_USAGE, usage->party));
}

void usage_delete(struct state *state, struct usage *usage, const struct usage *heir)
{
    if (heir && usage->record->core_ms)
        usage_add_past(state, heir, decayed_core_ms(state, usage->record, state->server->now_ms));
    usage_reset(state, usage);
    tree_remove(&state->usages, usage);
    wire_free(usage->record);
    free(usage);
}

static int64_t millicores_of(const struct job *job)
{
    const Tariff *tariff = record_of(job)->attempt->tariff;

    return tariff ? (int64_t)((__int128)tariff->billing * tariff->usage_factor / MILLION / 1000)
                  : 1000 * needs_ncpus(record_of(job)->needs, &job->fit);
}

static void count_running(const struct job *job, int64_t millicores)
{
    struct usage *usages[] = {job->parties->user, job->parties->group,
                              job->parties->association->usage};

    ARRAY_EACH (usage, usages) {
        (*usage)->millicores += millicores;
        (*usage)->millicores_since += (__int128)millicores * record_of(job)->moved_ms;
    }
}

void usage_begin(const struct job *job)
{
    count_running(job, millicores_of(job));
}

void usage_end(struct state *state, const struct job *job)
{
    __int128 core_ms =
        (__int128)millicores_of(job) * (state->server->now_ms - record_of(job)->moved_ms) / 1000;

    count_running(job, -millicores_of(job));
    usage_add_past(state, job->parties->user, core_ms);
    usage_add_past(state, job->parties->group, core_ms);
    if (format_has(state, 2))
        usage_add_past(state, job->parties->association->usage, core_ms);
}
