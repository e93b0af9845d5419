#include "web/routes.h"

#include "base/address.h"
#include "base/alloc.h"
#include "web/api.h"
#include "web/pages.h"

#define API "/api/v1"

enum {
    PATIENCE_S = 20,
    MAX_KEY_LENGTH = 100,
};

/* clang-format off */
static const struct route {
    const char *method, *path;
    handler_fn *handle;
    const char *members; /* that its body may have */
    enum muster_kind kind;
} routes[] = {
    {"GET",    "/me",                    get_caller},
    {"DELETE", "/me",                    sign_out},
    {"GET",    "/status",                get_status},
    {"GET",    "/events",                list_events},
    {"GET",    "/schedule",              get_schedule},
    {"GET",    "/usage",                 get_usage},
    {"GET",    "/attributes/{name}",     list_attributes},

    {"GET",    "/server",                get_object,      NULL,         MUSTER_SERVER},
    {"PATCH",  "/server",                set_object,      "attributes", MUSTER_SERVER},

    {"GET",    "/queues",                list_queues},
    {"GET",    "/queues/{name}",         get_object,      NULL,         MUSTER_QUEUE},
    {"PATCH",  "/queues/{name}",         set_object,      "attributes", MUSTER_QUEUE},
    {"POST",   "/queues/{name}",         create_object,   "attributes", MUSTER_QUEUE},
    {"DELETE", "/queues/{name}",         delete_object,   NULL,         MUSTER_QUEUE},

    {"GET",    "/nodes",                 list_nodes},
    {"GET",    "/nodes/{name}",          get_object,      NULL,         MUSTER_NODE},
    {"PATCH",  "/nodes/{name}",          set_object,      "attributes", MUSTER_NODE},

    {"GET",    "/accounts",              list_collection, NULL,         MUSTER_ACCOUNT},
    {"GET",    "/accounts/{name}",       get_object,      NULL,         MUSTER_ACCOUNT},
    {"POST",   "/accounts/{name}",       create_object,   "attributes", MUSTER_ACCOUNT},
    {"PATCH",  "/accounts/{name}",       set_object,      "attributes", MUSTER_ACCOUNT},
    {"DELETE", "/accounts/{name}",       delete_object,   NULL,         MUSTER_ACCOUNT},
    {"GET",    "/accounts/{name}/usage", get_account_usage},

    {"GET",    "/associations",          list_collection, NULL,         MUSTER_ASSOCIATION},
    {"GET",    "/associations/{name}",   get_object,      NULL,         MUSTER_ASSOCIATION},
    {"POST",   "/associations/{name}",   create_object,   "attributes", MUSTER_ASSOCIATION},
    {"PATCH",  "/associations/{name}",   set_object,      "attributes", MUSTER_ASSOCIATION},
    {"DELETE", "/associations/{name}",   delete_object,   NULL,         MUSTER_ASSOCIATION},

    {"GET",    "/users",                 list_collection, NULL,         MUSTER_USER},
    {"GET",    "/users/{name}",          get_object,      NULL,         MUSTER_USER},
    {"POST",   "/users/{name}",          create_object,   "attributes", MUSTER_USER},
    {"PATCH",  "/users/{name}",          set_object,      "attributes", MUSTER_USER},
    {"DELETE", "/users/{name}",          delete_object,   NULL,         MUSTER_USER},

    {"GET",    "/qos",                   list_collection, NULL,         MUSTER_QOS},
    {"GET",    "/qos/{name}",            get_object,      NULL,         MUSTER_QOS},
    {"POST",   "/qos/{name}",            create_object,   "attributes", MUSTER_QOS},
    {"PATCH",  "/qos/{name}",            set_object,      "attributes", MUSTER_QOS},
    {"DELETE", "/qos/{name}",            delete_object,   NULL,         MUSTER_QOS},

    {"GET",    "/filters",               list_collection, NULL,         MUSTER_FILTER},
    {"GET",    "/filters/{name}",        get_object,      NULL,         MUSTER_FILTER},
    {"POST",   "/filters/{name}",        create_object,   "attributes", MUSTER_FILTER},
    {"PATCH",  "/filters/{name}",        set_object,      "attributes", MUSTER_FILTER},
    {"DELETE", "/filters/{name}",        delete_object,   NULL,         MUSTER_FILTER},

    {"GET",    "/reservations",          list_collection, NULL,         MUSTER_RESERVATION},
    {"GET",    "/reservations/{name}",   get_object,      NULL,         MUSTER_RESERVATION},
    {"POST",   "/reservations/{name}",   create_object,   "attributes", MUSTER_RESERVATION},
    {"PATCH",  "/reservations/{name}",   set_object,      "attributes", MUSTER_RESERVATION},
    {"DELETE", "/reservations/{name}",   delete_object,   NULL,         MUSTER_RESERVATION},

    {"GET",    "/maintenances",          list_collection, NULL,         MUSTER_MAINTENANCE},
    {"GET",    "/maintenances/{name}",   get_object,      NULL,         MUSTER_MAINTENANCE},
    {"POST",   "/maintenances/{name}",   create_object,   "attributes", MUSTER_MAINTENANCE},
    {"PATCH",  "/maintenances/{name}",   set_object,      "attributes", MUSTER_MAINTENANCE},
    {"DELETE", "/maintenances/{name}",   delete_object,   NULL,         MUSTER_MAINTENANCE},

    {"GET",    "/budgets",               list_collection, NULL,         MUSTER_BUDGET},
    {"GET",    "/shares",                list_collection, NULL,         MUSTER_FAIR_SHARE},
    {"GET",    "/priorities",            list_collection, NULL,         MUSTER_PRIORITY},

    {"GET",    "/jobs",                  list_jobs},
    {"GET",    "/totals/jobs",           count_jobs},
    {"POST",   "/jobs",                  submit_job,      "script,directory,attributes"},
    {"GET",    "/jobs/{name}",           get_object,      NULL,         MUSTER_JOB},
    {"PATCH",  "/jobs/{name}",           set_object,      "attributes", MUSTER_JOB},
    {"DELETE", "/jobs/{name}",           delete_job},
    {"GET",    "/jobs/{name}/why",       get_reason},
    {"GET",    "/jobs/{name}/elements",  list_elements},
    {"GET",    "/jobs/{name}/attempts",  list_attempts},
    {"GET",    "/jobs/{name}/steps",     list_steps},
    {"GET",    "/jobs/{name}/output",    get_output},
    {"POST",   "/jobs/{name}/hold",      hold_job,        "holds"},
    {"POST",   "/jobs/{name}/release",   release_job,     "holds"},
    {"POST",   "/jobs/{name}/rerun",     rerun_job},
    {"POST",   "/jobs/{name}/signal",    signal_job,      "signal"},
};
/* clang-format on */

static bool matches(const char *pattern, const char *path, struct text *name)
{
    size_t stem = strcspn(pattern, "{");

    if (!pattern[stem] || strncmp(pattern, path, stem) != 0)
        return same(pattern, path) && !pattern[stem];

    size_t length = strcspn(path + stem, "/");

    text_clear(name);
    text_add(name, path + stem, length);
    return length > 0 && same(pattern + stem + strlen("{name}"), path + stem + length);
}

/* Refuses the call if there is none. */
static const struct route *find_route(struct call *call, const char *method, const char *path,
                                      struct text *name)
{
    bool is_known = false;

    ARRAY_EACH (route, routes) {
        if (!matches(route->path, path, name))
            continue;
        call->name = strchr(route->path, '{') ? name->data : NULL;
        call->kind = route->kind;
        if (same(route->method, method))
            return route;
        is_known = true;
    }
    if (is_known)
        refuse_call(call, MHD_HTTP_METHOD_NOT_ALLOWED, "bad_method",
                    "%.16s does not apply here; see " API "/openapi.json", method);
    else
        refuse_call(call, MHD_HTTP_NOT_FOUND, "no_such_route",
                    "there is no such route; see " API "/openapi.json");
    return NULL;
}

static bool read_body(struct call *call, const struct route *route, struct bytes body)
{
    json_error_t error = {0};
    const json_t *value;
    const char *member;

    call->body =
        body.size ? json_loadb((const char *)body.data, body.size, JSON_REJECT_DUPLICATES, &error)
                  : must(json_object());
    if (!call->body)
        return bad_request(call, "the body is not JSON: %s, in line %d", error.text, error.line);
    if (!json_is_object(call->body))
        return bad_request(call, "the body must be a JSON object");
    json_object_foreach (call->body, member, value)
        if (!route->members || !list_has(route->members, member))
            return bad_request(call, "the body has \"%.64s\", and may have only: %s", member,
                               route->members ? route->members : "nothing");
    return true;
}

static bool take_token(struct call *call)
{
    const char *authorization = header(call, "Authorization");

    if (strncasecmp(authorization, "Bearer ", strlen("Bearer ")) != 0)
        return refuse_call(call, MHD_HTTP_UNAUTHORIZED, "no_token",
                           "send Authorization: Bearer TOKEN, with one from muster token");
    call->token = authorization + strlen("Bearer");
    call->token += strspn(call->token, " ");
    muster_set_token(call->muster, call->token);
    return true;
}

static bool take_key(struct call *call)
{
    const char *key = header(call, "Idempotency-Key");

    if (strlen(key) > MAX_KEY_LENGTH || !is_printable(key))
        return bad_request(call, "Idempotency-Key is at most %d characters", MAX_KEY_LENGTH);
    muster_set_request_id(call->muster, *key ? key : NULL);
    return true;
}

static void serve_api(struct call *call, const char *method, const char *path, struct bytes body)
{
    struct text name = {0};
    const struct route *route = take_token(call) ? find_route(call, method, path, &name) : NULL;

    if (route && take_key(call) && read_body(call, route, body))
        route->handle(call);
    json_decref(call->body);
    text_free(&name);
}

/* No cookie is used, so another site's page has nothing to ride on. This is the second fence. */
static bool is_from_our_pages(struct call *call)
{
    const char *origin = header(call, "Origin");
    const char *host = strstr(origin, "://");

    return !*origin || (host && same_ignoring_case(host + strlen("://"), header(call, "Host"))) ||
           refuse_call(call, MHD_HTTP_FORBIDDEN, "cross_origin",
                       "pages of other sites may not call this one");
}

/* Another site can make its own name lead to loopback. Its pages then still say that name. */
static bool is_addressed_to_loopback(const struct call *call)
{
    struct address address;
    struct error unused;

    return address_parse(header(call, "Host"), &address, &unused) &&
           (list_has("localhost,::1", address.host) ||
            (starts_with(address.host, "127.") &&
             !address.host[strspn(address.host, "0123456789.")]));
}

void route(const struct web_settings *site, struct call *call, const char *method, const char *path,
           struct bytes body)
{
    bool reads = same(method, "GET") || same(method, "HEAD");

    if (!is_from_our_pages(call) || (reads && serve_page(call, path)))
        return;
    call->muster = must(muster_open(site->socket));
    muster_set_timeout(call->muster, PATIENCE_S);
    if (starts_with(path, API "/"))
        serve_api(call, reads ? "GET" : method, path + strlen(API), body);
    else if (!reads || !same(path, "/metrics"))
        refuse_call(call, MHD_HTTP_NOT_FOUND, "no_such_route", "there is no such page");
    else if (site->is_private && is_addressed_to_loopback(call))
        get_metrics(call, false);
    else if (take_token(call))
        get_metrics(call, true);
    muster_close(call->muster);
}
