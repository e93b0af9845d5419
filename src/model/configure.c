/* configure.c - change the server, and create, change and delete what is in the catalog.
 *
 * Settings are tried on a copy of the record, so a request takes effect whole or not at all. */
#include "model/caller.h"
#include "model/catalog.h"
#include "model/consistency.h"
#include "model/event.h"
#include "model/lease.h"
#include "model/line.h"
#include "model/queue.h"
#include "model/usage.h"
#include "model/verbs.h"

static struct outcome edit_draft(const struct state *state, const struct table *table,
                                 const void *object, void *draft, struct settings settings)
{
    struct outcome set = attributes_set(state, table, draft, settings);
    struct outcome checked = refused(&set) ? set : check_draft(state, table->kind, object, draft);

    return *checked.reason.text ? checked : set;
}

static void follow_server(struct state *state, const ServerRecord *before)
{
    ServerRecord *server = state->server;

    if (!same(server->sched_trigger, before->sched_trigger) ||
        server->scheduler_iteration_s != before->scheduler_iteration_s ||
        server->backfill_interval_s != before->backfill_interval_s)
        server->cycles_began_ms = server->now_ms;
    if (!same(server->policy->job_order, before->policy->job_order))
        line_reorder(state);
    if (!wire_equal(server->policy, before->policy)) {
        usage_refresh_shares(state);
        state_save_server(state, true);
    }
}

static struct outcome configure_server(struct state *state, const Configure *request,
                                       struct settings settings)
{
    if (request->action != CONFIGURE__ACTION__SET)
        return refuse(STATUS__BAD_REQUEST, "the server can be neither created nor deleted");
    if (*request->name && !same(request->name, state->server->name))
        return refuse(STATUS__BAD_VALUE, "this server is %s, not %.64s", state->server->name,
                      request->name);

    ServerRecord *before = state->server;
    ServerRecord *draft = wire_copy(before);
    struct outcome outcome = edit_draft(state, &server_table, NULL, draft, settings);

    if (!refused(&outcome)) {
        state->server = draft;
        follow_server(state, before);
    }
    wire_free(refused(&outcome) ? draft : before);
    return outcome;
}

static struct outcome create_object(struct state *state, const struct catalog *catalog,
                                    const char *name, struct settings settings)
{
    struct error error;

    if (!check_name(name, &error))
        return refuse(STATUS__BAD_VALUE, "%s", error.text);

    void *draft = catalog_new_record(catalog, name);
    struct outcome outcome = edit_draft(state, catalog->table, NULL, draft, settings);

    if (refused(&outcome))
        wire_free(draft);
    else
        catalog_save(state, catalog->table->kind, catalog_add(state, catalog, draft));
    return outcome;
}

static struct outcome set_object(struct state *state, const struct catalog *catalog,
                                 struct named *object, struct settings settings)
{
    const struct queue *queue = catalog->table == &queue_table ? (void *)object : NULL;
    enum job_order order = queue ? queue_job_order(state, queue) : BY_PRIORITY;
    void *before = object->record;
    void *draft = wire_copy(before);
    struct outcome outcome = edit_draft(state, catalog->table, object, draft, settings);

    if (!refused(&outcome)) {
        object->record = draft;
        catalog_save(state, catalog->table->kind, object);
        if (queue && queue_job_order(state, queue) != order)
            line_reorder(state);
    }
    wire_free(refused(&outcome) ? draft : before);
    return outcome;
}

static struct outcome delete_object(struct state *state, Kind kind, void *object)
{
    struct outcome outcome = check_deletion(state, kind, object);
    struct node *node = kind == KIND__NODE ? object : NULL;

    if (refused(&outcome))
        return outcome;
    if (node && node->record->lease)
        lease_end(state, node, node->jobs > 0 ? "was reclaimed" : "was deleted");
    else
        catalog_delete(state, kind, object);
    return outcome;
}

static struct outcome configure_object(struct state *state, const Configure *request,
                                       struct settings settings)
{
    const struct catalog *catalog = catalog_of(request->kind);

    if ((unsigned)request->action > CONFIGURE__ACTION__DELETE)
        return refuse(STATUS__BAD_REQUEST, "unknown action");
    if (request->kind == KIND__SERVER)
        return configure_server(state, request, settings);
    if (!catalog)
        return refuse(STATUS__BAD_REQUEST, "objects of that kind cannot be configured");

    struct named *object = tree_find(catalog_tree(state, catalog), &request->name);

    if (request->action == CONFIGURE__ACTION__CREATE)
        return object ? refuse(STATUS__EXISTS, "%s %s exists already", catalog->table->noun,
                               object->name)
                      : create_object(state, catalog, request->name, settings);
    if (!object)
        return refuse(catalog->unknown, "there is no %s %.64s", catalog->table->noun,
                      request->name);
    return request->action == CONFIGURE__ACTION__DELETE
               ? delete_object(state, request->kind, object)
               : set_object(state, catalog, object, settings);
}

static void tell_who_did_it(struct state *state, const Caller *caller, const Configure *request)
{
    static const char *const actions[] = {"set", "created", "deleted"};
    static const char *const operators[] = {" = ", " to its default", " += ", " -= "};
    const struct catalog *catalog = catalog_of(request->kind);
    struct text what = {0};

    if (catalog)
        text_printf(&what, "%s %s", catalog->table->noun, request->name);
    else
        text_printf(&what, "server");
    for (size_t i = 0; request->action != CONFIGURE__ACTION__DELETE && i < request->n_settings;
         i++) {
        const Setting *setting = request->settings[i];

        text_printf(&what, "%s%s%s%s", i ? ", " : " ", setting->name, operators[setting->operation],
                    setting->value);
    }
    add_event(state, "setting", "%s@%s %s %s", caller->user, caller->host, actions[request->action],
              what.data);
    text_free(&what);
}

struct outcome configure(struct state *state, const Caller *caller, const Configure *request)
{
    struct settings settings = {request->settings, request->n_settings,
                                caller_is_manager(state, caller) ? BY_MANAGER : BY_OPERATOR};
    struct outcome outcome = request->action == CONFIGURE__ACTION__SET
                                 ? require_operator(state, caller)
                                 : require_manager(state, caller);

    if (!refused(&outcome))
        outcome = configure_object(state, request, settings);
    if (!refused(&outcome))
        tell_who_did_it(state, caller, request);
    return outcome;
}
