/* list.c - the calls that read, a page at a time. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/handle.h"

const struct muster_value *muster_get(const struct muster_object *object, const char *name)
{
    for (size_t i = 0; i < object->value_count; i++)
        if (strcmp(object->values[i].name, name) == 0)
            return &object->values[i];
    return NULL;
}

static bool visit_object(const Object *object, muster_visit *visit, void *context)
{
    struct muster_value *values = calloc(object->n_values + 1, sizeof *values);

    if (!values)
        return false;
    for (size_t i = 0; i < object->n_values; i++) {
        const Value *value = object->values[i];

        values[i] =
            (struct muster_value){value->name,   (enum muster_type)value->type,     value->text,
                                  value->number, (const char *const *)value->items, value->n_items,
                                  value->setting};
    }
    visit(context, &(struct muster_object){(enum muster_kind)object->kind, object->name, values,
                                           object->n_values});
    free(values);
    return true;
}

/* The leader makes the next page while this one is visited. */
enum muster_status read_pages(struct muster *muster, Query query, page_fn *take, void *context)
{
    Request request = REQUEST__INIT;
    char cursor[1024]; /* the caller's may be in the last answer */

    snprintf(cursor, sizeof cursor, "%s", query.cursor);
    query.cursor = cursor;
    request.kind_case = REQUEST__KIND_QUERY;
    request.query = &query;

    enum muster_status status = exchange(muster, &request);

    while (status == MUSTER_OK) {
        const Reply *page = muster->answer->reply;
        bool has_more = *page->cursor && !query.limit;

        query.cursor = page->cursor;
        if (has_more && (status = ask_ahead(muster, &request)) != MUSTER_OK)
            break;
        if (take && !take(context, page))
            return give_up(muster, MUSTER_NO_MEMORY, "out of memory");
        if (!has_more)
            break;
        status = await_answer(muster);
    }
    return status;
}

struct object_visitor {
    muster_visit *visit;
    void *context;
};

static bool visit_objects(void *context, const Reply *reply)
{
    const struct object_visitor *visitor = context;

    for (size_t i = 0; i < reply->n_objects; i++)
        if (!visit_object(reply->objects[i], visitor->visit, visitor->context))
            return false;
    return true;
}

enum muster_status visit_pages(struct muster *muster, Query query, muster_visit *visit,
                               void *context)
{
    return read_pages(muster, query, visit ? visit_objects : NULL,
                      &(struct object_visitor){visit, context});
}

Query query_for(enum muster_kind kind, const char *name, const struct muster_filter *filter)
{
    Query query = QUERY__INIT;

    query.kind = (Kind)kind;
    query.name = field_of(name);
    if (filter) {
        query.owners = (char **)filter->owners;
        query.n_owners = count_strings(filter->owners);
        query.queue = field_of(filter->queue);
        query.states = field_of(filter->states);
        query.search = field_of(filter->search);
        query.cursor = field_of(filter->cursor);
        query.limit = filter->limit;
        query.without = field_of(filter->without);
        query.history = filter->history;
        query.brief = filter->brief;
        query.elements = filter->elements;
        query.skips_pending = filter->skips_pending;
        query.reasons = filter->reasons;
    }
    return query;
}

enum muster_status muster_list(struct muster *muster, enum muster_kind kind, const char *name,
                               const struct muster_filter *filter, muster_visit *visit,
                               void *context)
{
    return visit_pages(muster, query_for(kind, name, filter), visit, context);
}

const char *muster_cursor(const struct muster *muster)
{
    return muster->answer ? muster->answer->reply->cursor : "";
}

enum muster_status muster_why(struct muster *muster, const char *job, muster_visit *visit,
                              void *context)
{
    return muster_list(muster, MUSTER_REASON, job, &(struct muster_filter){.history = true}, visit,
                       context);
}

static Query query_of_period(Kind kind, int64_t from_ms, int64_t until_ms)
{
    Query query = QUERY__INIT;

    query.kind = kind;
    query.from_ms = from_ms > 0 ? from_ms : 0;
    query.until_ms = until_ms;
    return query;
}

enum muster_status muster_charges(struct muster *muster, int64_t from_ms, int64_t until_ms,
                                  muster_visit *visit, void *context)
{
    return visit_pages(muster, query_of_period(KIND__CHARGE, from_ms, until_ms), visit, context);
}

enum muster_status muster_meters(struct muster *muster, int64_t from_ms, int64_t until_ms,
                                 muster_visit *visit, void *context)
{
    return visit_pages(muster, query_of_period(KIND__METER, from_ms, until_ms), visit, context);
}

enum muster_status muster_try(struct muster *muster, const struct muster_step *steps, size_t count,
                              muster_visit *visit, void *context)
{
    Query query = QUERY__INIT;

    query.kind = KIND__DIFFERENCE;
    query.trial = convert_steps(steps, count);

    enum muster_status status = query.trial ? visit_pages(muster, query, visit, context)
                                            : give_up(muster, MUSTER_NO_MEMORY, "out of memory");

    free_steps(query.trial);
    return status;
}

enum muster_status muster_survey(struct muster *muster, muster_visit *visit, void *context)
{
    Query query = QUERY__INIT;

    query.survey = true;
    return visit_pages(muster, query, visit, context);
}
