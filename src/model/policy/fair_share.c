#include "model/policy/fair_share.h"

#include "base/alloc.h"
#include "model/policy/tally.h"
#include "model/resources/needs.h"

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

int64_t usage_core_ms(const struct state *state, const struct usage *usage, int64_t now_ms)
{
    return decayed_core_ms(state, usage->record, now_ms) +
           (int64_t)((uint64_t)usage->cpus * (uint64_t)now_ms - usage->cpus_since);
}

static void count_cpus(struct usage *usage, const struct job *job, int64_t cpus)
{
    usage->cpus += cpus;
    usage->cpus_since += (uint64_t)cpus * (uint64_t)record_of(job)->moved_ms;
}

void usage_begin(const struct job *job)
{
    for (int which = ITS_USER; which <= ITS_GROUP; which++)
        count_cpus(job->tallies[which]->usage, job, needs_ncpus(record_of(job)->needs, &job->fit));
}

void usage_end(struct state *state, const struct job *job)
{
    int64_t cpus = needs_ncpus(record_of(job)->needs, &job->fit);
    int64_t now_ms = state->server->now_ms;

    for (int which = ITS_USER; which <= ITS_GROUP; which++) {
        struct usage *usage = job->tallies[which]->usage;
        UsageRecord *record = usage->record;

        count_cpus(usage, job, -cpus);
        record->core_ms =
            decayed_core_ms(state, record, now_ms) + cpus * (now_ms - record_of(job)->moved_ms);
        record->as_of_ms = now_ms;
        records_save(state->records, key_by_name(SHELF_USAGE, usage->party), record);
    }
}
