/* exchange.c - one request and its reply, through restarts of the relay. */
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
};

struct exchange {
    struct muster *muster;
    uint64_t serial;
    uint8_t *frame;
    size_t frame_bytes;
    int64_t tell_ms; /* INT64_MAX once told */
    int64_t deadline_ms;
    bool sent;
    struct error why; /* it waits */
};

static bool has_time(struct exchange *exchange)
{
    const struct muster *muster = exchange->muster;
    int64_t now_ms = monotonic_ms();

    if (now_ms >= exchange->tell_ms) {
        exchange->tell_ms = INT64_MAX;
        if (muster->tell)
            muster->tell(muster->tell_context, exchange->why.text);
    }
    return now_ms < exchange->deadline_ms;
}

static bool transfer(struct exchange *exchange, uint8_t *data, size_t size, bool sending)
{
    struct pollfd relay = {exchange->muster->fd, sending ? POLLOUT : POLLIN};

    while (size > 0 && has_time(exchange)) {
        ssize_t count =
            sending ? send(relay.fd, data, size, MSG_NOSIGNAL) : recv(relay.fd, data, size, 0);

        if (count > 0) {
            data += count;
            size -= (size_t)count;
        } else if (count < 0 && (errno == EAGAIN || errno == EINTR)) {
            int64_t wait_ms = MIN(exchange->tell_ms, exchange->deadline_ms) - monotonic_ms();

            poll(&relay, 1, (int)MAX(wait_ms, 0));
        } else {
            return fail(&exchange->why, "the relay on this host has closed the connection");
        }
    }
    return size == 0;
}

static Message *receive(struct exchange *exchange)
{
    uint8_t header[FRAME_HEADER_BYTES];
    size_t size;

    if (!transfer(exchange, header, sizeof header, false))
        return NULL;

    uint8_t *body = frame_read_header(header, MAX_FRAME_BYTES, &size) ? malloc(size + 1) : NULL;
    bool complete = body && transfer(exchange, body, size, false);
    Message *message = complete ? message__unpack(NULL, size, body) : NULL;

    if (!body || (complete && !message))
        error_set(&exchange->why, "cannot read what the relay on this host has sent");
    free(body);
    return message;
}

static bool try_once(struct exchange *exchange)
{
    if (!transfer(exchange, exchange->frame, exchange->frame_bytes, true))
        return false;
    exchange->sent = true;
    error_set(&exchange->why, "the relay on this host does not answer");

    for (Message *message; (message = receive(exchange)); message__free_unpacked(message, NULL)) {
        if (message->kind_case != MESSAGE__KIND_REPLY || message->reply->serial != exchange->serial)
            continue;
        if (!message->reply->waiting) {
            exchange->muster->answer = message;
            return true;
        }
        error_set(&exchange->why, "%s", message->reply->text);
    }
    return false;
}

/* A socket that refuses belongs to a relay that is restarting. With none at all, waiting is vain.
 */
static bool is_hopeless(const struct exchange *exchange, int cause)
{
    return !exchange->sent && cause != ECONNREFUSED && cause != EAGAIN;
}

static enum muster_status persist(struct exchange *exchange, bool changes)
{
    struct muster *muster = exchange->muster;
    double seconds = (double)muster->timeout_ms / 1000;

    for (; has_time(exchange); sleep_ms(RETRY_MS)) {
        if (muster->fd < 0 && (muster->fd = unix_connect(muster->socket)) < 0) {
            if (is_hopeless(exchange, errno))
                return give_up(
                    muster, MUSTER_UNREACHABLE,
                    "cannot connect to %s: %m. Start muster-node on this host, or for a local "
                    "cluster run: muster up && eval \"$(muster env)\"",
                    muster->socket);
            error_set(&exchange->why, "the relay on this host is not running (%s: %m)",
                      muster->socket);
            continue;
        }
        if (try_once(exchange))
            return (enum muster_status)muster->answer->reply->status;
        disconnect(muster); /* which also tells the relay to stop trying */
    }
    if (changes && exchange->sent)
        return give_up(
            muster, MUSTER_OUTCOME_UNKNOWN,
            "no answer in %g s: %s. The outcome is unknown; to learn it safely, repeat the "
            "command with MUSTER_REQUEST_ID=%s",
            seconds, exchange->why.text, muster->request_id);
    return give_up(muster, MUSTER_UNREACHABLE, "no answer in %g s: %s", seconds,
                   exchange->why.text);
}

enum muster_status exchange(struct muster *muster, Request *request)
{
    enum muster_status status = check_settings(muster);
    Message message = MESSAGE(REQUEST, request, request);
    int64_t now_ms = monotonic_ms();

    request->serial = ++muster->last_serial;

    struct exchange exchange = {
        .muster = muster,
        .serial = request->serial,
        .frame_bytes = frame_size(&message),
        .tell_ms = now_ms + MIN(QUIET_MS, muster->timeout_ms * 3 / 4),
        .deadline_ms = now_ms + muster->timeout_ms,
        .why = {"the relay on this host does not read"},
    };

    if (status != MUSTER_OK)
        return status;
    if (exchange.frame_bytes > MAX_USER_REQUEST_BYTES)
        return give_up(muster, MUSTER_TOO_LARGE,
                       "the request is over %s; a script may have %s, and an environment %s",
                       show_size(MAX_USER_REQUEST_BYTES).text, show_size(MAX_SCRIPT_BYTES).text,
                       show_size(MAX_ENVIRONMENT_BYTES).text);
    exchange.frame = malloc(exchange.frame_bytes);
    if (!exchange.frame)
        return give_up(muster, MUSTER_NO_MEMORY, "out of memory");

    frame_write(&message, exchange.frame);
    forget_answer(muster);
    status = persist(&exchange, request->kind_case == REQUEST__KIND_CHANGE);
    free(exchange.frame);
    return status;
}
