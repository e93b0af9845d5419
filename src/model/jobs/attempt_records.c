#include "model/jobs/attempt_records.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/hostlist.h"
#include "model/jobs/deadline.h"
#include "model/jobs/job_rows.h"
#include "model/state/format.h"
#include "model/state/job_state.h"

enum {
    NUMBER_BYTES = sizeof(uint64_t)
};

static int64_t lifetime_ms(const struct state *state)
{
    const ServerRecord *server = state->server;

    return 1000 * MAX(server->record_lifetime_s, server->history_enabled ? server->history_s : 0);
}

bool attempts_are_recorded(const struct state *state)
{
    return format_has(state, 2) && !format_is_migrating(state) && lifetime_ms(state) > 0;
}

static struct key key_by_day(const struct attempt_place *place)
{
    struct key key = key_by_number(SHELF_ATTEMPTS, (uint64_t)place->day);

    key_add(&key, place->owner, strlen(place->owner) + 1);
    key_add_number(&key, place->job_id);
    key_add_number(&key, (uint64_t)place->attempt);
    return key;
}

static struct key key_by_job(const struct attempt_place *place)
{
    struct key key = key_by_number(SHELF_ATTEMPTS_BY_JOB, place->job_id);

    key_add_number(&key, (uint64_t)place->attempt);
    return key;
}

static void read_day_and_owner(const uint8_t *data, struct attempt_place *place)
{
    place->day = (int64_t)get_u64(data);
    snprintf(place->owner, sizeof place->owner, "%.*s", MAX_USER_LENGTH,
             (const char *)data + NUMBER_BYTES);
}

/* Both kinds of key end with these. */
static void read_job_and_attempt(const struct key *key, struct attempt_place *place)
{
    place->job_id = get_u64(key->data + key->size - NUMBER_BYTES - NUMBER_BYTES);
    place->attempt = (int64_t)get_u64(key->data + key->size - NUMBER_BYTES);
}

/* A job with several chunks may have several shares of one node. */
static void add_nodes(AttemptRecord *record, const Attempt *attempt)
{
    struct named *seen = NEW_ARRAY(struct named, attempt->n_shares);
    struct tree tree = TREE(struct named, link, by_text);
    char **names = NEW_ARRAY(char *, attempt->n_shares);
    struct text list = {0};

    for (size_t i = 0; i < attempt->n_shares; i++) {
        seen[i].name = attempt->shares[i]->node;
        if (!tree_find(&tree, &seen[i])) {
            tree_insert(&tree, &seen[i]);
            names[record->node_count++] = attempt->shares[i]->node;
        }
    }
    hostlist_compress(&list, names, (size_t)record->node_count);
    record->nodes = text_take(&list);
    free(names);
    free(seen);
}

static AttemptRecord__Sequel sequel_of(const JobRecord *job, const Ending *ending)
{
    if (ending == job->attempt->ending)
        return ATTEMPT_RECORD__SEQUEL__NONE;
    if (job->attempt->preempted_by)
        return ATTEMPT_RECORD__SEQUEL__PREEMPTED;
    return job->attempt->recalled ? ATTEMPT_RECORD__SEQUEL__REQUEUED
                                  : ATTEMPT_RECORD__SEQUEL__NODE_FAILED;
}

/* The result is borrowed from the job, but for its nodes. */
static AttemptRecord describe(const JobRecord *job, int64_t ended_ms)
{
    AttemptRecord record = ATTEMPT_RECORD__INIT;
    struct resources held = job_total(job);

    record.element_number = job->element_number;
    record.uid = job->uid;
    record.group = job->spec->group;
    record.account = job->spec->account;
    record.qos = job->qos;
    record.queue = job->queue;
    record.name = job->spec->name;
    record.project = job->spec->project;
    record.submitted_ms = job->submitted_ms;
    record.started_after_ms =
        job->attempt->n_shares ? job->attempt->started_ms - job->submitted_ms : 0;
    record.ended_after_ms = ended_ms - job->submitted_ms;
    record.walltime_s = job->walltime_s;
    record.ncpus = job->attempt->tariff ? job->attempt->tariff->ncpus : held.of[NCPUS];
    record.mem_bytes = held.of[MEM];
    record.ngpus = job->attempt->tariff ? job->attempt->tariff->ngpus : held.of[NGPUS];
    record.billing = job->attempt->tariff ? job->attempt->tariff->billing : 0;
    record.deleted = job->deleted;
    record.deleted_by = lend(deleter_of(job));
    record.missed_deadline = has_missed_deadline(job);
    record.is_cancelled = job->attempt->is_cancelled;
    record.run_count = run_count(job);
    record.array = job->array;
    add_nodes(&record, job->attempt);
    return record;
}

void record_attempt(struct state *state, const JobRecord *job, const Ending *ending, int64_t charge)
{
    int64_t ended_ms = job->ended_ms ? job->ended_ms : state->server->now_ms;
    struct attempt_place place = {ended_ms / DAY_MS, .job_id = job->id,
                                  job->attempt->number + (job->attempt->n_shares == 0)};

    if (!format_has(state, 2) || lifetime_ms(state) == 0)
        return;

    AttemptRecord record = describe(job, ended_ms);
    Ending bare = ending ? *ending : (Ending)ENDING__INIT;

    bare.reason = lend("");
    bare.reason_phrase = NULL;
    record.ending = ending ? &bare : NULL;
    record.sequel = sequel_of(job, ending);
    record.charged_core_seconds = charge;
    snprintf(place.owner, sizeof place.owner, "%s", job->owner);

    struct key key = key_by_day(&place), index = key_by_job(&place);

    if (bytes_compare(key_bytes(&key), key_bytes(&state->last_expired_attempt)) <= 0)
        state->last_expired_attempt.size = 0;
    records_save(state->records, key, &record);
    state->records->put(state->records, key_bytes(&index),
                        (struct bytes){key.data + 1, NUMBER_BYTES + strlen(place.owner) + 1});
    state->server->longest_record_ms = MAX(state->server->longest_record_ms, record.ended_after_ms);
    free(record.nodes);
}

static struct key before_oldest(const struct state *state)
{
    return state->last_expired_attempt.size ? state->last_expired_attempt : key_on(SHELF_ATTEMPTS);
}

static int64_t due_ms(const struct state *state, const struct key *key)
{
    return ((int64_t)get_u64(key->data + 1) + 1) * DAY_MS + lifetime_ms(state);
}

int64_t attempt_records_due_ms(const struct state *state)
{
    struct key oldest = before_oldest(state);

    return records_next(state->records, &oldest, NULL) ? due_ms(state, &oldest) : NEVER;
}

void attempt_records_expire(struct state *state, int most)
{
    struct key key = before_oldest(state);
    struct attempt_place place;

    while (most-- > 0 && records_next(state->records, &key, NULL) &&
           due_ms(state, &key) <= state->server->now_ms) {
        read_job_and_attempt(&key, &place);
        records_erase(state->records, key);
        state->last_expired_attempt = key;
        records_erase(state->records, key_by_job(&place));
    }
}

/* The first by name that is not before `least`, or NULL. */
static const char *owner_from(char *const *owners, size_t count, const char *least)
{
    const char *first = NULL;

    for (size_t i = 0; i < count; i++)
        if (strcmp(owners[i], least) >= 0 && (!first || strcmp(owners[i], first) < 0))
            first = owners[i];
    return first;
}

AttemptRecord *next_attempt_by_day(const struct state *state, struct attempt_place *place,
                                   char *const *owners, size_t owner_count, int64_t last_day)
{
    struct bytes packed;

    for (struct key key = key_by_day(place); records_next(state->records, &key, &packed);
         key = key_by_day(place)) {
        read_day_and_owner(key.data + 1, place);
        read_job_and_attempt(&key, place);

        const char *wanted =
            owner_count ? owner_from(owners, owner_count, place->owner) : place->owner;

        if (place->day > last_day)
            break;
        if (wanted && same(wanted, place->owner))
            return must(WIRE_UNPACK(attempt_record, packed));
        *place = (struct attempt_place){place->day + (!wanted || strlen(wanted) > MAX_USER_LENGTH)};
        if (wanted && strlen(wanted) <= MAX_USER_LENGTH)
            memcpy(place->owner, wanted, strlen(wanted));
    }
    return NULL;
}

AttemptRecord *next_attempt_by_job(const struct state *state, struct attempt_place *place,
                                   uint64_t last_id)
{
    struct key key = key_by_job(place);
    struct bytes day_and_owner;

    if (!records_next(state->records, &key, &day_and_owner) || get_u64(key.data + 1) > last_id)
        return NULL;
    read_job_and_attempt(&key, place);
    read_day_and_owner(day_and_owner.data, place);
    return records_load(state->records, key_by_day(place), &attempt_record__descriptor);
}
