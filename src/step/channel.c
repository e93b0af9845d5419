#include "step/channel.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/socket.h"
#include "step/messages.h"

enum {
    TRY_MS = 6000, /* a little longer than a shepherd keeps a call waiting */
    FIRST_PAUSE_MS = 1,
    LAST_PAUSE_MS = 250,
    REDIAL_MS = 20,
    INPUT_BYTES = 256 << 10,
    OUTPUT_BYTES = 1 << 20, /* on their way from all, which is as much as a relay holds for us */
    CHANNEL_BITS = 16,      /* of a serial, that say whose it is */
};

struct channels channels_new(const char *socket)
{
    return (struct channels){.socket = socket, .fd = -1};
}

uint64_t new_task_id(void)
{
    uint64_t id;

    arc4random_buf(&id, sizeof id);
    return id | 1;
}

struct channel *channel_open(struct channels *channels, const TaskCall *start)
{
    struct channel *channel = NEW(struct channel);

    channel->start = wire_copy(start);
    APPEND(channels->all, channels->count, channel);
    return channel;
}

static void hang_up(struct channels *channels)
{
    channels->fd = close_keeping_errno(channels->fd);
    text_free(&channels->in);
    text_free(&channels->out);
    for (size_t i = 0; i < channels->count; i++)
        channels->all[i]->listening = channels->all[i]->sending = (struct repeated_call){0};
}

static void flush(struct channels *channels)
{
    ssize_t count = channels->out.size
                        ? send(channels->fd, channels->out.data, channels->out.size, MSG_NOSIGNAL)
                        : 0;

    if (count > 0)
        text_drop_front(&channels->out, (size_t)count);
    else if (count < 0 && errno != EAGAIN)
        hang_up(channels);
}

void channels_free(struct channels *channels)
{
    flush(channels);
    hang_up(channels);
    for (size_t i = 0; i < channels->count; i++) {
        text_free(&channels->all[i]->unsent);
        text_free(&channels->all[i]->received);
        text_free(&channels->all[i]->complaints);
        wire_free(channels->all[i]->start);
        free(channels->all[i]->refusal);
        free(channels->all[i]);
    }
    free(channels->all);
}

static TaskCall call_on(struct channel *channel)
{
    TaskCall call = TASK_CALL__INIT;

    call.job = channel->start->job;
    call.node = channel->start->node;
    call.task = channel->start->task;
    return call;
}

static uint64_t post(struct channels *channels, size_t number, TaskCall *call)
{
    Request request = REQUEST__INIT;
    Message message = MESSAGE(REQUEST, request, &request);

    request.serial = ++channels->last_serial << CHANNEL_BITS | number;
    request.kind_case = REQUEST__KIND_TASK;
    request.task = call;

    size_t size = frame_size(&message);

    frame_write(&message, text_reserve(&channels->out, size));
    text_grow(&channels->out, size);
    return request.serial;
}

static void listen_again(struct channels *channels, size_t number)
{
    struct channel *channel = channels->all[number];
    TaskCall call = channel->is_heard ? call_on(channel) : *channel->start;

    call.listens = true;
    call.offsets = channel->offsets;
    call.n_offsets = COUNT(channel->offsets);
    call.max_output = (uint32_t)(OUTPUT_BYTES / channels->count);
    channel->listening.serial = post(channels, number, &call);
    channel->listening.due_ms = monotonic_ms() + TRY_MS;
}

static void send_more(struct channels *channels, size_t number)
{
    struct channel *channel = channels->all[number];
    TaskCall call = call_on(channel);

    call.input = (ProtobufCBinaryData){MIN(channel->unsent.size, INPUT_BYTES),
                                       (uint8_t *)channel->unsent.data};
    call.input_offset = channel->input_offset;
    channel->sending.serial = post(channels, number, &call);
    channel->sending.due_ms = monotonic_ms() + TRY_MS;
}

static void settle(struct repeated_call *call, bool has_gained)
{
    call->serial = 0;
    call->pause_ms = has_gained ? 0 : MIN(MAX(2 * call->pause_ms, FIRST_PAUSE_MS), LAST_PAUSE_MS);
    call->due_ms = monotonic_ms() + call->pause_ms;
}

/* The last call only lets the node forget the task sooner, so nobody waits for its answer. */
static void take_output(struct channels *channels, size_t number, const TaskAnswer *answer)
{
    struct channel *channel = channels->all[number];
    TaskCall last = call_on(channel);

    channel->is_heard = true;
    channel->waits = answer->waits;
    for (size_t i = 0; i < MIN(answer->n_output, COUNT(channel->offsets)); i++) {
        if (answer->output[i].len)
            text_add(i ? &channel->complaints : &channel->received, answer->output[i].data,
                     answer->output[i].len);
        channel->offsets[i] += answer->output[i].len;
    }
    channel->is_over = answer->ended;
    channel->exit_status = answer->exit_status;
    last.has_exit_status = true;
    if (answer->ended)
        post(channels, number, &last);
}

static bool take_receipt(struct channel *channel, const TaskAnswer *answer)
{
    size_t taken = answer->input_offset > channel->input_offset
                       ? MIN(answer->input_offset - channel->input_offset, channel->unsent.size)
                       : 0;

    if (taken > 0)
        text_drop_front(&channel->unsent, taken);
    channel->input_offset += taken;
    return taken > 0;
}

static void take_reply(struct channels *channels, const Reply *reply)
{
    size_t number = reply->serial & ((1U << CHANNEL_BITS) - 1);
    struct channel *channel = number < channels->count ? channels->all[number] : NULL;
    bool is_answer = reply->status == STATUS__OK && reply->task;

    error_set(&channels->trouble, "%s", is_answer ? "" : reply->text);
    if (!channel || channel->is_over || reply->waiting)
        return;
    if (reply->serial == channel->sending.serial)
        settle(&channel->sending, is_answer && take_receipt(channel, reply->task));
    if (reply->serial != channel->listening.serial)
        return;
    settle(&channel->listening, is_answer);
    if (is_answer) {
        take_output(channels, number, reply->task);
    } else if (reply->status != STATUS__BUSY) {
        channel->is_over = true;
        channel->status = reply->status ? reply->status : STATUS__BAD_REQUEST;
        channel->refusal = copy_string(reply->text);
    }
}

static void receive(void *context)
{
    struct channels *channels = context;
    bool is_open = read_some(channels->fd, &channels->in);
    size_t used = 0;

    for (struct bytes body; channels->in.size - used >= FRAME_HEADER_BYTES;) {
        const uint8_t *frame = (const uint8_t *)channels->in.data + used;

        body.data = frame + FRAME_HEADER_BYTES;
        is_open &= frame_read_header(frame, MAX_FRAME_BYTES, &body.size);
        if (!is_open || body.size > channels->in.size - used - FRAME_HEADER_BYTES)
            break;

        Message *message = WIRE_UNPACK(message, body);

        if (message && message->kind_case == MESSAGE__KIND_REPLY)
            take_reply(channels, message->reply);
        wire_free(message);
        used += FRAME_HEADER_BYTES + body.size;
    }
    if (!is_open)
        hang_up(channels);
    else if (used > 0)
        text_drop_front(&channels->in, used);
}

/* A socket that refuses belongs to a relay that is restarting. With none at all, waiting is vain.
 */
static void dial(struct channels *channels)
{
    channels->redial_ms = monotonic_ms() + REDIAL_MS;
    channels->fd = unix_connect(channels->socket);
    channels->has_connected |= channels->fd >= 0 || errno == ECONNREFUSED || errno == EAGAIN;
    if (channels->fd >= 0)
        return;
    error_set(&channels->trouble, "the relay on this host is not running (%s: %m)",
              channels->socket);
    for (size_t i = 0; i < channels->count && !channels->has_connected; i++) {
        channels->all[i]->is_over = true;
        channels->all[i]->status = STATUS__BAD_REQUEST;
        replace_string(&channels->all[i]->refusal, channels->trouble.text);
    }
}

static bool is_overdue(const struct repeated_call *call, int64_t now_ms)
{
    return call->serial && now_ms >= call->due_ms;
}

static bool is_due(const struct repeated_call *call, bool is_wanted, struct readiness *turn)
{
    bool is_now = is_wanted && !call->serial && monotonic_ms() >= call->due_ms;

    if (is_wanted || call->serial)
        wake_by(turn, is_now ? monotonic_ms() + TRY_MS : call->due_ms);
    return is_now;
}

/* Hanging up is what makes a relay drop a call that will never be answered. */
void channels_prepare(struct channels *channels, struct readiness *turn)
{
    int64_t now_ms = monotonic_ms();
    bool has_work = false;

    for (size_t i = 0; i < channels->count; i++) {
        const struct channel *channel = channels->all[i];

        has_work |= !channel->is_over;
        if (!channel->is_over &&
            (is_overdue(&channel->listening, now_ms) || is_overdue(&channel->sending, now_ms)))
            hang_up(channels);
    }
    if (has_work && channels->fd < 0 && now_ms >= channels->redial_ms)
        dial(channels);
    for (size_t i = 0; i < channels->count && channels->fd >= 0; i++) {
        const struct channel *channel = channels->all[i];

        if (channel->is_over)
            continue;
        if (is_due(&channel->listening, !channel->is_paused || !channel->is_heard, turn))
            listen_again(channels, i);
        if (is_due(&channel->sending, channel->is_heard && !channel->waits && channel->unsent.size,
                   turn))
            send_more(channels, i);
    }
    flush(channels);
    if (has_work && channels->fd < 0)
        wake_by(turn, channels->redial_ms);
    when_ready(turn, channels->fd, POLLIN | (channels->out.size ? POLLOUT : 0), receive, channels);
}
