#include "head/query.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "head/describe.h"
#include "head/page.h"
#include "head/trial_job.h"
#include "model/attributes/attribute.h"
#include "model/cluster/catalog.h"
#include "model/cluster/node_table.h"
#include "model/cluster/token.h"
#include "model/jobs/job_table.h"
#include "model/policy/charge.h"
#include "model/policy/tables.h"
#include "model/state/format.h"
#include "model/state/job_id.h"
#include "model/state/phrase.h"
#include "model/state/record_cache.h"
#include "sched/sched.h"
#include "wire/object.h"

enum {
    MAX_OWNERS = 256,
    MAX_FILTER_BYTES = 2048,
};

static struct outcome list_named(struct page *page, const struct catalog *catalog)
{
    const struct tree *tree = catalog_tree(page->subject.state, catalog);
    const Query *query = page->query;
    const struct named *item = *query->name     ? tree_find(tree, &query->name)
                               : *query->cursor ? tree_at_least(tree, &query->cursor)
                                                : tree_first(tree);

    if (!item && *query->name)
        return refuse(catalog->unknown, "there is no %s %.64s", catalog->table->noun, query->name);
    for (; item && !page_is_full(page); item = *query->name ? NULL : tree_after(tree, item))
        page_add(page, catalog->table, item->name, item->record);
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
    while (!page_is_full(page) && records_next(page->subject.state->records, &key, &packed) &&
           charge_hour_ms(&key) < query->until_ms) {
        ChargeRecord *charge = must(WIRE_UNPACK(charge_record, packed));

        add_charge(page->reply, &key, charge);
        wire_free(charge);
    }
    if (page_is_full(page))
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

    while (!page_is_full(page) && records_next(state->records, &cursor, &packed)) {
        EventRecord *event = must(WIRE_UNPACK(event_record, packed));
        Object *object = reply_add_object(page->reply, KIND__EVENT, "");
        struct text text = {0};

        wire_printf(&object->name, "%" PRIu64, get_u64(cursor.data + 1));
        object_add_number(object, "time", TYPE__TIME, event->time_ms);
        object_add_text(object, "topic", event->topic);
        TELL_PHRASE(&text, event, text);
        object_add_text(object, "text", text_string(&text));
        text_free(&text);
        wire_set(&page->reply->cursor, page_is_full(page) ? object->name : "");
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
    page->is_terse = page->skips_comment && list_has(names, "estimated.start_time");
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
    page->skips_comment = list_has(query->without, "comment");
    if (*query->without && (query->kind == KIND__JOB || query->kind == KIND__NODE))
        leave_out(page, query->kind == KIND__JOB ? &job_table : &node_table);
    if (catalog_of(query->kind) && !format_has(state, catalog_of(query->kind)->since))
        return refuse(STATUS__BAD_REQUEST,
                      "the cluster has no such objects yet; finish its upgrade");
    if (catalog_of(query->kind))
        return list_named(page, catalog_of(query->kind));
    switch (query->kind) {
    case KIND__JOB:
    case KIND__PRIORITY:
        return *query->name ? show_one_job(page) : list_jobs(page);
    case KIND__REASON:
        return show_one_job(page);
    case KIND__TRIAL_JOB:
        return try_job(page);
    case KIND__SCRIPT:
        return show_script(page);
    case KIND__STEP:
        return list_steps(page);
    case KIND__RECORD:
        return list_records(page);
    case KIND__BUDGET:
        return list_budgets(page);
    case KIND__FAIR_SHARE:
        return list_fair_shares(page);
    case KIND__METER:
        return list_meters(page);
    case KIND__CHARGE:
        return list_charges(page);

    case KIND__TOKEN:
        list_tokens(state, page->subject.caller, page->subject.now_ms, query->cursor, page->reply);
        return done();
    case KIND__CALLER:
        describe_caller(state, page->subject.caller, page->reply);
        return done();
    case KIND__ATTRIBUTE:
        return describe_attributes(state, query->name, page->reply);
    case KIND__BOOKING:
        explain_bookings(page->explainer, query->cursor, page->reply);
        return done();
    case KIND__EVENT:
        return list_events(page);
    case KIND__SERVER:
        if (*query->name && !same(query->name, state->server->name))
            return refuse(STATUS__BAD_VALUE, "this server is %s, not %.64s", state->server->name,
                          query->name);
        page_add(page, &server_table, state->server->name, state->server);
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

Reply *answer_query(const struct state *state, const struct running_use *uses,
                    struct explainer *explainer, const Caller *caller, const Query *query,
                    int64_t now_ms)
{
    struct page page = {query, {state, caller, .now_ms = now_ms}, explainer, WIRE_NEW(reply), uses};
    TokenRecord *token;
    struct outcome outcome = identify(state, caller, now_ms, &page.subject.caller, &token);

    explainer_begin_slice(explainer);
    if (!refused(&outcome))
        outcome = fill(&page);
    free(page.skips);
    wire_free(token);
    reply_set_outcome(page.reply, state, &outcome);
    record_cache_trim(state);
    return page.reply;
}
