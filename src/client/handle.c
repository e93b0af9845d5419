#include "client/handle.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"

enum {
    DEFAULT_TIMEOUT_S = 60,
    MAX_TIMEOUT_S = 12 * 3600, /* well within the time for which the heads remember a request */
    MAX_GIVEN_ID_LENGTH = 100, /* leaves room for "+N" */
};

static const char *variable(const char *name)
{
    const char *value = secure_getenv(name);

    return value && *value ? value : NULL;
}

/* Beginning with the time keeps the heads' receipts in order, which makes them cheap to write. */
static void invent_request_id(struct muster *muster)
{
    uint64_t random;

    arc4random_buf(&random, sizeof random);
    snprintf(muster->request_id, sizeof muster->request_id, "%011" PRIx64 "-%016" PRIx64,
             (uint64_t)wall_ms(), random);
}

struct muster *muster_open(const char *socket)
{
    struct muster *muster = calloc(1, sizeof *muster);
    const char *timeout = variable("MUSTER_TIMEOUT");
    char *rest = "";

    if (!muster)
        return NULL;
    if (!socket)
        socket = variable("MUSTER_SOCKET");
    snprintf(muster->socket, sizeof muster->socket, "%s", socket ? socket : MUSTER_DEFAULT_SOCKET);
    muster->fd = -1;
    muster_set_request_id(muster, variable("MUSTER_REQUEST_ID"));

    double seconds = timeout ? strtod(timeout, &rest) : DEFAULT_TIMEOUT_S;

    muster_set_timeout(muster, *rest ? 0 : seconds);
    return muster;
}

void muster_close(struct muster *muster)
{
    if (!muster)
        return;
    disconnect(muster);
    forget_answer(muster);
    free(muster->outbox.frames);
    free(muster);
}

void muster_set_timeout(struct muster *muster, double seconds)
{
    muster->timeout_ms = seconds > MAX_TIMEOUT_S ? INT64_C(1000) * MAX_TIMEOUT_S
                         : seconds > 0           ? (int64_t)(1000 * seconds)
                                                 : 0;
}

void muster_set_request_id(struct muster *muster, const char *id)
{
    muster->changes = 0;
    if (!id)
        invent_request_id(muster);
    else if (strlen(id) <= MAX_GIVEN_ID_LENGTH && is_printable(id))
        snprintf(muster->request_id, sizeof muster->request_id, "%s", id);
    else
        muster->request_id[0] = '\0';
}

enum muster_status check_settings(struct muster *muster)
{
    if (!muster->timeout_ms)
        return give_up(muster, MUSTER_BAD_REQUEST,
                       "MUSTER_TIMEOUT must be a number of seconds above 0");
    if (!*muster->request_id)
        return give_up(muster, MUSTER_BAD_REQUEST,
                       "MUSTER_REQUEST_ID must be 1 to %d printable characters",
                       MAX_GIVEN_ID_LENGTH);
    return MUSTER_OK;
}

const char *muster_request_id(const struct muster *muster)
{
    return muster->request_id;
}

void muster_on_wait(struct muster *muster, void (*tell)(void *context, const char *why),
                    void *context)
{
    muster->tell = tell;
    muster->tell_context = context;
}

const char *muster_message(const struct muster *muster)
{
    return muster->answer ? muster->answer->reply->text : muster->message.text;
}

const char *muster_attribute(const struct muster *muster)
{
    return muster->answer ? muster->answer->reply->attribute : "";
}

const char *muster_job_id(const struct muster *muster)
{
    return muster->answer ? muster->answer->reply->job : "";
}

enum muster_status give_up(struct muster *muster, enum muster_status status, const char *format,
                           ...)
{
    va_list arguments;

    forget_answer(muster);
    va_start(arguments, format);
    vsnprintf(muster->message.text, sizeof muster->message.text, format, arguments);
    va_end(arguments);
    return status;
}

void forget_answer(struct muster *muster)
{
    message__free_unpacked(muster->answer, NULL);
    muster->answer = NULL;
}

void disconnect(struct muster *muster)
{
    if (muster->fd >= 0)
        close(muster->fd);
    muster->fd = -1;
}

char *field_of(const char *string)
{
    return (char *)(string ? string : "");
}

size_t count_strings(const char *const *strings)
{
    size_t count = 0;

    while (strings && strings[count])
        count++;
    return count;
}

JobView *copy_view(const JobView *view)
{
    uint8_t *packed = malloc(job_view__get_packed_size(view));
    JobView *copy = packed ? job_view__unpack(NULL, job_view__pack(view, packed), packed) : NULL;

    free(packed);
    return copy;
}
