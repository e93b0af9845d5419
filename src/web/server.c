#include "web/server.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/log.h"

enum {
    MAX_CONNECTIONS = 512,
    IDLE_S = 60,
    MAX_BODY_BYTES = 2 << 20,
};

static const char *const headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
};

static enum MHD_Result respond(struct call *call)
{
    struct MHD_Response *response = must(MHD_create_response_from_buffer(
        call->content.size, call->content.data, MHD_RESPMEM_MUST_FREE));

    ARRAY_EACH (pair, headers)
        MHD_add_response_header(response, (*pair)[0], (*pair)[1]);
    MHD_add_response_header(response, "Content-Type", call->type);
    if (call->status == MHD_HTTP_UNAUTHORIZED)
        MHD_add_response_header(response, "WWW-Authenticate", "Bearer");

    enum MHD_Result result = MHD_queue_response(call->connection, call->status, response);

    MHD_destroy_response(response);
    return result;
}

/* Is called once the headers have come, for each piece of the body, and once more at its end. */
static enum MHD_Result on_request(void *site, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *piece,
                                  size_t *piece_size, void **kept)
{
    struct call call = {connection};
    struct text *body = *kept;

    (void)version;
    if (!body && strtoull(header(&call, "Content-Length"), NULL, 10) <= MAX_BODY_BYTES) {
        *kept = NEW(struct text);
        return MHD_YES;
    }
    if (!body) {
        refuse_call(&call, MHD_HTTP_CONTENT_TOO_LARGE, "too_large",
                    "a request has at most 2 MiB; qsub takes larger scripts");
    } else if (*piece_size > 0) {
        text_add(body, piece, *piece_size);
        *piece_size = 0;
        return body->size <= MAX_BODY_BYTES ? MHD_YES : MHD_NO;
    } else {
        route(site, &call, method, path, text_bytes(body));
    }
    return respond(&call);
}

static void on_done(void *unused, struct MHD_Connection *connection, void **kept,
                    enum MHD_RequestTerminationCode why)
{
    (void)unused, (void)connection, (void)why;
    if (*kept)
        text_free(*kept);
    free(*kept);
}

__attribute__((format(printf, 2, 0))) static void log_trouble(void *unused, const char *format,
                                                              va_list arguments)
{
    char line[512];

    (void)unused;
    vsnprintf(line, sizeof line, format, arguments);
    complain("%s", trim(line));
}

struct MHD_Daemon *server_start(const struct web_settings *site, const struct addrinfo *address,
                                const char *certificate, const char *key)
{
    struct MHD_OptionItem tls[] = {
        {MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END},
    };
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD |
                     MHD_USE_ERROR_LOG | (certificate ? MHD_USE_TLS : 0) |
                     (address->ai_family == AF_INET6 ? MHD_USE_DUAL_STACK : 0);

    return MHD_start_daemon(
        flags, 0, NULL, NULL, on_request, (void *)site, MHD_OPTION_EXTERNAL_LOGGER, log_trouble,
        NULL, MHD_OPTION_SOCK_ADDR, address->ai_addr, MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, IDLE_S, MHD_OPTION_NOTIFY_COMPLETED, on_done, NULL,
        MHD_OPTION_ARRAY, certificate ? tls : &tls[COUNT(tls) - 1], MHD_OPTION_END);
}
