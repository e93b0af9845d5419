#include "web/call.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/json.h"
#include "base/units.h"

static const struct translation {
    enum muster_status status;
    unsigned http_status;
    const char *code;
} translations[] = {
    {MUSTER_UNKNOWN_JOB, MHD_HTTP_NOT_FOUND, "unknown_job"},
    {MUSTER_UNKNOWN_QUEUE, MHD_HTTP_NOT_FOUND, "unknown_queue"},
    {MUSTER_UNKNOWN_NODE, MHD_HTTP_NOT_FOUND, "unknown_node"},
    {MUSTER_UNKNOWN_ACCOUNT, MHD_HTTP_NOT_FOUND, "unknown_account"},
    {MUSTER_UNKNOWN_QOS, MHD_HTTP_NOT_FOUND, "unknown_qos"},
    {MUSTER_UNKNOWN_RESERVATION, MHD_HTTP_NOT_FOUND, "unknown_reservation"},
    {MUSTER_UNKNOWN_OBJECT, MHD_HTTP_NOT_FOUND, "unknown_object"},
    {MUSTER_FILTERED, MHD_HTTP_FORBIDDEN, "filtered"},
    {MUSTER_EXISTS, MHD_HTTP_CONFLICT, "exists"},
    {MUSTER_NO_FILE, MHD_HTTP_NOT_FOUND, "no_file"},
    {MUSTER_BAD_TOKEN, MHD_HTTP_UNAUTHORIZED, "bad_token"},
    {MUSTER_NOT_PERMITTED, MHD_HTTP_FORBIDDEN, "not_permitted"},
    {MUSTER_JOB_FINISHED, MHD_HTTP_CONFLICT, "job_finished"},
    {MUSTER_BAD_STATE, MHD_HTTP_CONFLICT, "bad_state"},
    {MUSTER_BUSY, MHD_HTTP_CONFLICT, "busy"},
    {MUSTER_QUEUE_DISABLED, MHD_HTTP_CONFLICT, "queue_disabled"},
    {MUSTER_OVER_LIMIT, MHD_HTTP_CONFLICT, "over_limit"},
    {MUSTER_UNKNOWN_ATTRIBUTE, MHD_HTTP_BAD_REQUEST, "unknown_attribute"},
    {MUSTER_UNKNOWN_RESOURCE, MHD_HTTP_BAD_REQUEST, "unknown_resource"},
    {MUSTER_READ_ONLY, MHD_HTTP_BAD_REQUEST, "read_only"},
    {MUSTER_BAD_VALUE, MHD_HTTP_BAD_REQUEST, "bad_value"},
    {MUSTER_TOO_LARGE, MHD_HTTP_BAD_REQUEST, "too_large"},
    {MUSTER_NO_ROUTE, MHD_HTTP_BAD_REQUEST, "no_route"},
    {MUSTER_UNREACHABLE, MHD_HTTP_SERVICE_UNAVAILABLE, "unreachable"},
    {MUSTER_NO_MEMORY, MHD_HTTP_SERVICE_UNAVAILABLE, "unreachable"},
};

static const char *look_up(const struct call *call, enum MHD_ValueKind kind, const char *name)
{
    const char *value = MHD_lookup_connection_value(call->connection, kind, name);

    return value ? value : "";
}

const char *parameter(const struct call *call, const char *name)
{
    return look_up(call, MHD_GET_ARGUMENT_KIND, name);
}

const char *header(const struct call *call, const char *name)
{
    return look_up(call, MHD_HEADER_KIND, name);
}

bool number_parameter(struct call *call, const char *name, int64_t min, int64_t max, int64_t *value)
{
    struct error error;

    return !*parameter(call, name) ||
           parse_integer(parameter(call, name), min, max, value, &error) ||
           bad_request(call, "%s: %s", name, error.text);
}

bool switch_parameter(struct call *call, const char *name, bool *value)
{
    struct error error;
    int64_t number = *value;

    if (*parameter(call, name) && !parse_boolean(parameter(call, name), &number, &error))
        return bad_request(call, "%s: %s", name, error.text);
    *value = number;
    return true;
}

bool text_member(struct call *call, const char *name, const char **value)
{
    const json_t *member = json_object_get(call->body, name);

    if (json_is_string(member))
        *value = json_string_value(member);
    return !member || json_is_string(member) || bad_request(call, "%s must be a string", name);
}

static int add_piece(const char *piece, size_t size, void *content)
{
    text_add(content, piece, size);
    return 0;
}

void answer(struct call *call, unsigned status, json_t *json)
{
    call->status = status;
    call->type = "application/json";
    text_clear(&call->content);
    json_dump_callback(must(json), add_piece, &call->content,
                       JSON_COMPACT | JSON_REAL_PRECISION(12));
    text_add(&call->content, "\n", 1);
    json_decref(json);
}

bool refuse_call(struct call *call, unsigned status, const char *code, const char *format, ...)
{
    char message[2048];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    answer(call, status, json_pack("{ss so}", "error", code, "message", json_text(message)));
    return false;
}

bool succeeded(struct call *call, enum muster_status status)
{
    if (status == MUSTER_OK)
        return true;
    if (status == MUSTER_OUTCOME_UNKNOWN)
        return refuse_call(call, MHD_HTTP_GATEWAY_TIMEOUT, "outcome_unknown",
                           "the cluster has not answered in time, and may or may not have done it; "
                           "to learn which, repeat the request with Idempotency-Key: %s",
                           muster_request_id(call->muster));

    /* The heads begin this one with the name, which follows PBS's own words in qsub. */
    bool begins_with_name =
        status == MUSTER_UNKNOWN_RESOURCE && strstr(muster_message(call->muster), "; there are ");

    ARRAY_EACH (known, translations)
        if (known->status == status)
            return refuse_call(call, known->http_status, known->code, "%s%s",
                               begins_with_name ? "there is no resource " : "",
                               muster_message(call->muster));
    return bad_request(call, "%s", muster_message(call->muster));
}

void answer_change(struct call *call, enum muster_status status)
{
    const char *warning = muster_message(call->muster);

    if (succeeded(call, status))
        answer(call, MHD_HTTP_OK,
               json_pack("{s[o*]}", "warnings", *warning ? json_text(warning) : NULL));
}
