#include "head/query.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "head/describe.h"
#include "model/array.h"
#include "model/attribute.h"
#include "model/caller.h"
#include "model/catalog.h"
#include "model/charge.h"
#include "model/hand.h"
#include "model/history.h"
#include "model/job.h"
#include "model/token.h"
#include "model/trial.h"
#include "sched/sched.h"
#include "wire/object.h"

enum {
    PAGE_OBJECTS = 100,
    PAGE_BYTES = 1 << 20,
    PAGE_JOBS_SEEN = 1000, /* whether or not they match */
    MAX_OWNERS = 256,
    MAX_FILTER_BYTES = 2048,
};

struct page {
    const Query *query;
    struct subject subject;
    struct explainer *explainer;
    Reply *reply;
    const struct uses *uses;
    bool *skips;
    bool is_terse; /* it needs no more of a reason than the blocker */
    size_t bytes;
    int jobs_seen;
};

static bool is_full(const struct page *page)
{
    return page->reply->n_objects >=
               (page->query->limit ? MIN(page->query->limit, PAGE_OBJECTS) : PAGE_OBJECTS) ||
           page->bytes >= PAGE_BYTES || explainer_is_spent(page->explainer);
}

static enum detail detail_of(const Query *query)
{
    return !query->brief ? ALL_VALUES : query->reasons ? WITH_REASONS : BRIEF;
}

static void add(struct page *page, const struct table *table, const char *name, const void *record)
{
    Object *object = reply_add_object(page->reply, table->kind, name);

    page->subject.record = record;
    attributes_show(table, &page->subject,
                    table == &job_table ? detail_of(page->query) : ALL_VALUES, object);
    page->bytes += object__get_packed_size(object);
}

static void add_job(struct page *page, const JobRecord *job)
{
    const struct state *state = page->subject.state;
    struct job_name name = name_of(state, job);
    bool waits = job->state == JOB_STATE__QUEUED || job->state == JOB_STATE__SUSPENDED;
    const struct job *live = state_job(state, job->id);
    Use use = job_holds_resources(job) ? uses_sum(page->uses, live, NULL) : (Use)USE__INIT;

    if (page->query->kind == KIND__REASON) {
        explain_job(page->explainer, job, reply_add_object(page->reply, KIND__REASON, name.text));
        return;
    }
    page->subject.use = job_holds_resources(job) ? &use : NULL;
    page->subject.outlook = (struct outlook){0};
    if (waits && detail_of(page->query) != BRIEF)
        page->subject.outlook = (page->is_terse ? explain_blocker : explain_wait)(
            page->explainer, live ? live : state_job(state, job_number(job->id)));
    add(page, &job_table, name.text, job);
    page->subject.use = NULL;
}

static bool matches(const struct page *page, const JobRecord *job)
{
    const Query *query = page->query;
    bool owned = query->n_owners == 0;

    for (size_t i = 0; i < query->n_owners && !owned; i++)
        owned = same(query->owners[i], job->owner);
    return owned && (!*query->queue || same(query->queue, job->queue)) &&
           strcasestr(job->name, query->search) &&
           (!*query->states || strstr(query->states, job_state_letter(page->subject.state, job)));
}

static bool has_room(const struct page *page)
{
    return !is_full(page) && page->jobs_seen < PAGE_JOBS_SEEN;
}

/* An owned record of a job that has none in memory, or NULL. */
static JobRecord *recall(const struct state *state, uint64_t id)
{
    JobRecord *finished = history_load(state, id);

    return finished ? finished : element_stand_in(state, id);
}

/* Of the array's first element after that index that has a record, or -1. */
static int64_t next_started(const struct page *page, const JobRecord *array, int64_t index)
{
    const struct state *state = page->subject.state;
    uint64_t after = index < 0 ? element_id(array->id, 0) - 1 : element_id(array->id, index);
    const struct job *live = next_element(state, array->id, after);
    JobRecord *finished = page->query->history ? history_load_after(state, after) : NULL;
    uint64_t id = live ? live->id : 0;

    if (finished && job_number(finished->id) == array->id && (!id || finished->id < id))
        id = finished->id;
    wire_free(finished);
    return id ? element_index(id) : -1;
}

static int64_t next_index(const struct page *page, const JobRecord *array, int64_t index)
{
    return page->query->skips_pending ? next_started(page, array, index)
                                      : ranges_from(RANGES(array->array, indices), index + 1);
}

/* Adds the array's elements whose ids are over `after`. Leaves a cursor if it cannot add all. */
static void add_elements(struct page *page, const JobRecord *array, uint64_t after)
{
    const struct state *state = page->subject.state;
    int64_t index = is_element(after) ? element_index(after) : -1;

    while (page->query->elements && array->array && (index = next_index(page, array, index)) >= 0) {
        uint64_t id = element_id(array->id, index);
        const struct job *live = state_job(state, id);
        JobRecord *other = live ? NULL : recall(state, id);

        add_job(page, live ? live->record : other);
        wire_free(other);
        if (!has_room(page)) {
            wire_printf(&page->reply->cursor, "%" PRIu64, id);
            return;
        }
    }
}

/* The cursor is where an earlier page stopped: after a job, or among its elements. */
static void add_match(struct page *page, const JobRecord *job, uint64_t cursor)
{
    bool is_begun = is_element(cursor) && job_number(cursor) == job->id;

    page->jobs_seen++;
    if (!matches(page, job))
        return;
    if (!is_begun)
        add_job(page, job);
    add_elements(page, job, is_begun ? cursor : 0);
}

/* An element is shown for as long as its array is. */
static struct outcome show_one_job(struct page *page)
{
    const struct state *state = page->subject.state;
    uint64_t cursor = strtoull(page->query->cursor, NULL, 10);
    struct job *job;
    struct outcome outcome = job_find(state, page->query->name, &job);
    bool is_shown =
        outcome.status != STATUS__UNKNOWN_JOB &&
        (page->query->history || cursor || state_job(state, job_number(outcome.job_id)));
    JobRecord *other = !job && is_shown ? recall(state, outcome.job_id) : NULL;

    if (!job && !other)
        return outcome;
    add_match(page, job ? job->record : other, cursor);
    wire_free(other);
    return done();
}

/* Merges unfinished and finished jobs by id, so one that finishes between pages is seen once. */
static struct outcome list_jobs(struct page *page)
{
    const struct state *state = page->subject.state;
    const Query *query = page->query;
    uint64_t cursor = strtoull(query->cursor, NULL, 10);
    uint64_t id = is_element(cursor) ? job_number(cursor) - 1 : cursor;

    if (*query->queue && !state_queue(state, query->queue))
        return refuse(STATUS__UNKNOWN_QUEUE, "there is no queue %.64s", query->queue);

    const struct job *live = tree_after(&state->jobs, &id);
    JobRecord *finished = query->history ? history_load_after(state, id) : NULL;

    while (!*page->reply->cursor && (live || finished)) {
        bool live_is_next = live && (!finished || live->id < finished->id);
        const JobRecord *job = live_is_next ? at_hand(state, live)->record : finished;

        if (is_element(id = job->id))
            break;
        add_match(page, job, cursor);
        if (!*page->reply->cursor && !has_room(page))
            wire_printf(&page->reply->cursor, "%" PRIu64, id);
        if (live_is_next) {
            live = tree_after(&state->jobs, live);
        } else {
            wire_free(finished);
            finished = history_load_after(state, id);
        }
    }
    wire_free(finished);
    return done();
}

static struct outcome list_named(struct page *page, const struct catalog *catalog)
{
    const struct tree *tree = catalog_tree(page->subject.state, catalog);
    const Query *query = page->query;
    const struct named *item = *query->name     ? tree_find(tree, &query->name)
                               : *query->cursor ? tree_at_least(tree, &query->cursor)
                                                : tree_first(tree);

    if (!item && *query->name)
        return refuse(catalog->unknown, "there is no %s %.64s", catalog->table->noun, query->name);
    for (; item && !is_full(page); item = *query->name ? NULL : tree_after(tree, item))
        add(page, catalog->table, item->name, item->record);
    if (item)
        wire_set(&page->reply->cursor, item->name);
    return done();
}

static void add_charge(Reply *reply, const struct key *key, const ChargeRecord *charge)
{
    Object *object = reply_add_object(reply, KIND__CHARGE, "");

    object_add_number(object, "hour", TYPE__TIME, charge_hour_ms(key));
    object_add_text(object, "user", charge->user);
    object_add_text(object, "group", charge->group);
    object_add_text(object, "account", charge->account);
    object_add_text(object, "queue", charge->queue);
    object_add_number(object, "jobs", TYPE__INTEGER, charge->jobs);
    object_add_number(object, "charged_core_seconds", TYPE__INTEGER, charge->charged_core_seconds);
    object_add_number(object, "core_ms", TYPE__INTEGER, charge->core_ms);
    object_add_number(object, "cput_ms", TYPE__INTEGER, charge->cput_ms);
}

/* The cursor is the three numbers of the last key. */
static struct outcome list_charges(struct page *page)
{
    const Query *query = page->query;
    struct key key = *query->cursor ? key_on(SHELF_CHARGES)
                                    : key_by_number(SHELF_CHARGES, (uint64_t)query->from_ms);
    struct bytes packed;
    char *rest = query->cursor;

    for (int i = 0; i < 3 && *query->cursor; i++)
        key_add_number(&key, strtoull(rest, &rest, 10));
    while (!is_full(page) && records_next(page->subject.state->records, &key, &packed) &&
           charge_hour_ms(&key) < query->until_ms) {
        ChargeRecord *charge = must(WIRE_UNPACK(charge_record, packed));

        add_charge(page->reply, &key, charge);
        wire_free(charge);
    }
    if (is_full(page))
        wire_printf(&page->reply->cursor, "%" PRIu64 " %" PRIu64 " %" PRIu64, get_u64(key.data + 1),
                    get_u64(key.data + 9), get_u64(key.data + 17));
    return done();
}

static struct outcome list_events(struct page *page)
{
    const struct state *state = page->subject.state;
    int64_t after = strtoll(page->query->cursor, NULL, 10);
    int64_t last = (int64_t)state->server->last_event;
    struct key cursor =
        key_by_number(SHELF_EVENTS, (uint64_t)(after < 0 ? MAX(last + after, 0) : after));
    struct bytes packed;

    while (!is_full(page) && records_next(state->records, &cursor, &packed)) {
        EventRecord *event = must(WIRE_UNPACK(event_record, packed));
        Object *object = reply_add_object(page->reply, KIND__EVENT, "");

        wire_printf(&object->name, "%" PRIu64, get_u64(cursor.data + 1));
        object_add_number(object, "time", TYPE__TIME, event->time_ms);
        object_add_text(object, "topic", event->topic);
        object_add_text(object, "text", event->text);
        wire_set(&page->reply->cursor, is_full(page) ? object->name : "");
        wire_free(event);
    }
    return done();
}

static void leave_out(struct page *page, const struct table *table)
{
    const char *names = page->query->without;

    page->subject.skips = page->skips = NEW_ARRAY(bool, table->count);
    EACH_ITEM (name, names)
        for (size_t i = 0; i < table->count; i++)
            page->skips[i] |= same(name.text, table->rows[i].name);
    page->is_terse = list_has(names, "comment") && list_has(names, "estimated.start_time");
}

static struct outcome fill(struct page *page)
{
    const struct state *state = page->subject.state;
    const Query *query = page->query;

    if (query->n_owners > MAX_OWNERS)
        return refuse(STATUS__BAD_VALUE, "a query takes at most %d users", MAX_OWNERS);

    if (strlen(query->without) + strlen(query->states) + strlen(query->search) > MAX_FILTER_BYTES)
        return refuse(STATUS__BAD_VALUE, "a query's filters are at most %d bytes",
                      MAX_FILTER_BYTES);
    if (*query->without && (query->kind == KIND__JOB || query->kind == KIND__NODE))
        leave_out(page, query->kind == KIND__JOB ? &job_table : &node_table);
    if (catalog_of(query->kind))
        return list_named(page, catalog_of(query->kind));
    switch (query->kind) {
    case KIND__JOB:
        return *query->name ? show_one_job(page) : list_jobs(page);
    case KIND__REASON:
        return show_one_job(page);
    case KIND__CHARGE:
        return list_charges(page);
    case KIND__DIFFERENCE:
        return report_trial(state, page->subject.caller, query->trial, page->reply);
    case KIND__TOKEN:
        list_tokens(state, page->subject.caller, page->subject.now_ms, page->reply);
        return done();
    case KIND__CALLER:
        describe_caller(state, page->subject.caller, page->reply);
        return done();
    case KIND__ATTRIBUTE:
        return describe_attributes(query->name, page->reply);
    case KIND__BOOKING:
        explain_bookings(page->explainer, query->cursor, page->reply);
        return done();
    case KIND__EVENT:
        return list_events(page);
    case KIND__SERVER:
        if (*query->name && !same(query->name, state->server->name))
            return refuse(STATUS__BAD_VALUE, "this server is %s, not %.64s", state->server->name,
                          query->name);
        add(page, &server_table, state->server->name, state->server);
        return done();
    default:
        return refuse(STATUS__BAD_REQUEST, "the heads do not know this query; upgrade them");
    }
}

void reply_set_outcome(Reply *reply, const struct state *state, const struct outcome *outcome)
{
    reply->status = outcome->status;
    wire_set(&reply->text, outcome->reason.text);
    wire_set(&reply->attribute, outcome->attribute);
    if (outcome->job_id)
        wire_set(&reply->job, job_name(state, outcome->job_id).text);
}

Reply *answer_query(const struct state *state, const struct uses *uses, const Caller *caller,
                    const Query *query, int64_t now_ms)
{
    struct page page = {query,
                        {state, caller, .now_ms = now_ms},
                        explainer_new(state, now_ms),
                        WIRE_NEW(reply),
                        uses};
    TokenRecord *token;
    struct outcome outcome = identify(state, caller, now_ms, &page.subject.caller, &token);

    if (!refused(&outcome))
        outcome = fill(&page);
    free(page.skips);
    wire_free(token);
    reply_set_outcome(page.reply, state, &outcome);
    explainer_free(page.explainer);
    put_records_away(state);
    return page.reply;
}
