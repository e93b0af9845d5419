/* exchange.c - requests and their replies, through restarts of the relay. The handle keeps each
 * request until it is answered, and sends what it has again on each new connection. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/socket.h"
#include "base/units.h"
#include "client/handle.h"

enum {
    QUIET_MS = 2000, /* longer than a failover, so that users do not hear of one */
    RETRY_MS = 20,
    WINDOW = 1024, /* a pipeline that is this full waits for the older half */
    WINDOW_BYTES = 4 << 20,
};

_Static_assert(MUSTER_MAX_SCRIPT_BYTES == MAX_SCRIPT_BYTES, "muster.h has the heads' limit");

/* A wait for replies. Each one that comes starts its clock again. */
struct patience {
    struct muster *muster;
    int64_t tell_ms; /* INT64_MAX once told */
    int64_t deadline_ms;
    struct error why;
};

static void start_clock(struct patience *wait)
{
    int64_t now_ms = monotonic_ms();

    wait->tell_ms = now_ms + MIN(QUIET_MS, wait->muster->timeout_ms * 3 / 4);
    wait->deadline_ms = now_ms + wait->muster->timeout_ms;
}

static bool has_time(struct patience *wait)
{
    const struct muster *muster = wait->muster;
    int64_t now_ms = monotonic_ms();

    if (now_ms >= wait->tell_ms) {
        wait->tell_ms = INT64_MAX;
        if (muster->tell)
            muster->tell(muster->tell_context, wait->why.text);
    }
    return now_ms < wait->deadline_ms;
}

static bool transfer(struct patience *wait, uint8_t *data, size_t size, bool sending)
{
    struct pollfd relay = {wait->muster->fd, sending ? POLLOUT : POLLIN};

    while (size > 0 && has_time(wait)) {
        ssize_t count =
            sending ? send(relay.fd, data, size, MSG_NOSIGNAL) : recv(relay.fd, data, size, 0);

        if (count > 0) {
            data += count;
            size -= (size_t)count;
            wait->muster->outbox.has_left = true;
        } else if (count < 0 && (errno == EAGAIN || errno == EINTR)) {
            int64_t wait_ms = MIN(wait->tell_ms, wait->deadline_ms) - monotonic_ms();

            poll(&relay, 1, (int)MAX(wait_ms, 0));
        } else {
            return fail(&wait->why, "the relay on this host has closed the connection");
        }
    }
    return size == 0;
}

static Message *receive(struct patience *wait)
{
    uint8_t header[FRAME_HEADER_BYTES];
    size_t size;

    if (!transfer(wait, header, sizeof header, false))
        return NULL;

    uint8_t *body = frame_read_header(header, MAX_FRAME_BYTES, &size) ? malloc(size + 1) : NULL;
    bool complete = body && transfer(wait, body, size, false);
    Message *message = complete ? message__unpack(NULL, size, body) : NULL;

    if (!body || (complete && !message))
        error_set(&wait->why, "cannot read what the relay on this host has sent");
    free(body);
    return message;
}

/* Takes over the reply to the oldest request. */
static void take_answer(struct muster *muster, Message *message)
{
    struct open_requests *outbox = &muster->outbox;
    size_t body_bytes;

    frame_read_header(outbox->frames + outbox->first, SIZE_MAX, &body_bytes);
    outbox->first += FRAME_HEADER_BYTES + body_bytes;
    outbox->count--;
    forget_answer(muster);
    muster->answer = message;
    if (outbox->is_pipelined)
        muster->answered(muster->answered_context, (enum muster_status)message->reply->status);
}

static bool try_once(struct patience *wait, size_t may_remain)
{
    struct muster *muster = wait->muster;
    struct open_requests *outbox = &muster->outbox;
    Message *message;

    if (!transfer(wait, outbox->frames + outbox->sent, outbox->size - outbox->sent, true))
        return false;
    outbox->sent = outbox->size;
    error_set(&wait->why, "the relay on this host does not answer");
    while (outbox->count > may_remain && (message = receive(wait))) {
        bool is_next = message->kind_case == MESSAGE__KIND_REPLY &&
                       message->reply->serial == muster->last_serial - outbox->count + 1;

        if (is_next && !message->reply->waiting) {
            take_answer(muster, message);
            start_clock(wait);
            continue;
        }
        if (is_next)
            error_set(&wait->why, "%s", message->reply->text);
        message__free_unpacked(message, NULL);
    }
    return outbox->count == may_remain;
}

/* A socket that refuses belongs to a relay that is restarting. With none at all, waiting is vain.
 */
static bool surely_cannot_start(const struct muster *muster, int cause)
{
    return !muster->outbox.has_left && cause != ECONNREFUSED && cause != EAGAIN;
}

static enum muster_status persist(struct muster *muster, size_t may_remain)
{
    struct open_requests *outbox = &muster->outbox;
    struct patience wait = {muster, .why = {"the relay on this host does not read"}};
    double seconds = (double)muster->timeout_ms / 1000;

    for (start_clock(&wait); has_time(&wait); sleep_ms(RETRY_MS)) {
        if (muster->fd < 0 && (muster->fd = unix_connect(muster->socket)) < 0) {
            if (surely_cannot_start(muster, errno))
                return give_up(
                    muster, MUSTER_UNREACHABLE,
                    "cannot connect to %s: %m. Start muster-node on this host, or for a local "
                    "cluster run: muster up && eval \"$(muster env)\"",
                    muster->socket);
            error_set(&wait.why, "the relay on this host is not running (%s: %m)", muster->socket);
            continue;
        }
        if (try_once(&wait, may_remain))
            return MUSTER_OK;
        disconnect(muster); /* which also tells the relay to stop trying */
        outbox->sent = outbox->first;
    }
    disconnect(muster);
    if (outbox->has_changes && outbox->has_left)
        return give_up(
            muster, MUSTER_OUTCOME_UNKNOWN,
            "no answer in %g s: %s. The outcome is unknown; to learn it safely, repeat the "
            "command with MUSTER_REQUEST_ID=%s",
            seconds, wait.why.text, muster->request_id);
    return give_up(muster, MUSTER_UNREACHABLE, "no answer in %g s: %s", seconds, wait.why.text);
}

/* If it fails, all that is unanswered is given up. */
static enum muster_status await_replies(struct muster *muster, size_t may_remain)
{
    struct open_requests *outbox = &muster->outbox;
    enum muster_status status = outbox->count > 0 ? persist(muster, may_remain) : MUSTER_OK;

    if (status != MUSTER_OK || outbox->count == 0) {
        free(outbox->frames);
        *outbox = (struct open_requests){0};
        return status;
    }
    outbox->sent = outbox->size -= outbox->first;
    memmove(outbox->frames, outbox->frames + outbox->first, outbox->size);
    outbox->first = 0;
    return status;
}

static enum muster_status post(struct muster *muster, Request *request)
{
    struct open_requests *outbox = &muster->outbox;
    Message message = MESSAGE(REQUEST, request, request);

    request->serial = muster->last_serial + 1;
    request->token = muster->token;

    size_t size = frame_size(&message);

    if (size > MAX_USER_REQUEST_BYTES)
        return give_up(muster, MUSTER_TOO_LARGE,
                       "the request is over %s; a script may have %s, and an environment %s",
                       show_size(MAX_USER_REQUEST_BYTES).text, show_size(MAX_SCRIPT_BYTES).text,
                       show_size(MAX_ENVIRONMENT_BYTES).text);
    if (outbox->size + size > outbox->capacity) {
        uint8_t *frames = realloc(outbox->frames, 2 * outbox->size + size);

        if (!frames)
            return give_up(muster, MUSTER_NO_MEMORY, "out of memory");
        outbox->frames = frames;
        outbox->capacity = 2 * outbox->size + size;
    }
    frame_write(&message, outbox->frames + outbox->size);
    outbox->size += size;
    outbox->count++;
    outbox->has_changes = request->kind_case == REQUEST__KIND_CHANGE;
    outbox->is_pipelined = outbox->has_changes && muster->answered;
    muster->last_serial++;
    return MUSTER_OK;
}

enum muster_status ask_ahead(struct muster *muster, Request *query)
{
    struct open_requests *outbox = &muster->outbox;
    enum muster_status status = post(muster, query);
    ssize_t count =
        status == MUSTER_OK ? send(muster->fd, outbox->frames, outbox->size, MSG_NOSIGNAL) : 0;

    outbox->sent = (size_t)MAX(count, 0); /* the rest goes when the answer is awaited */
    outbox->has_left = true;
    return status;
}

enum muster_status await_answer(struct muster *muster)
{
    enum muster_status status = await_replies(muster, 0);

    return status == MUSTER_OK ? (enum muster_status)muster->answer->reply->status : status;
}

enum muster_status exchange(struct muster *muster, Request *request)
{
    const struct open_requests *outbox = &muster->outbox;
    enum muster_status status = check_settings(muster);

    if (status == MUSTER_OK && request->kind_case != REQUEST__KIND_CHANGE)
        status = await_replies(muster, 0);
    if (status == MUSTER_OK)
        status = post(muster, request);
    if (status != MUSTER_OK)
        return status;
    if (outbox->is_pipelined)
        return outbox->count < WINDOW && outbox->size < WINDOW_BYTES
                   ? MUSTER_OK
                   : await_replies(muster, outbox->count / 2);
    return await_answer(muster);
}

void muster_pipeline(struct muster *muster, muster_answered *answered, void *context)
{
    muster->answered = answered;
    muster->answered_context = context;
}

enum muster_status muster_drain(struct muster *muster)
{
    enum muster_status status = await_replies(muster, 0);

    muster->answered = NULL;
    return status;
}
