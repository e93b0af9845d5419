#include "shepherd/task_streams.h"

#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"

enum {
    BUFFER_BYTES = 256 << 10, /* of each; a task that is further ahead of its reader waits */
    BUDGET_BYTES = 8 << 20,   /* of all buffers, which the job's own limit does not cover */
    LEAST_BYTES = 1 << 10,    /* that each may hold past the budget, so that no task is stuck */
};

void close_fd(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

/* ends[i][0] is ours and ends[i][1] the task's. */
static bool open_pipes(int ends[3][2])
{
    int input[2];

    if (pipe2(input, O_CLOEXEC) < 0)
        return false;
    ends[0][0] = input[1];
    ends[0][1] = input[0];
    return pipe2(ends[1], O_CLOEXEC) == 0 && pipe2(ends[2], O_CLOEXEC) == 0;
}

static bool open_terminal(const TaskCall *call, int ends[3][2])
{
    struct winsize size = {(unsigned short)call->rows, (unsigned short)call->columns};

    if (openpty(&ends[0][0], &ends[0][1], NULL, NULL, &size) < 0)
        return false;
    ends[1][0] = dup(ends[0][0]);
    ends[1][1] = dup(ends[0][1]);
    ends[2][1] = dup(ends[0][1]);
    return ends[1][0] >= 0 && ends[1][1] >= 0 && ends[2][1] >= 0;
}

pid_t fork_with_streams(struct task_streams *streams, const TaskCall *terminal)
{
    int ends[3][2] = {{-1, -1}, {-1, -1}, {-1, -1}};
    pid_t pid = (terminal ? open_terminal(terminal, ends) : open_pipes(ends)) ? fork() : -1;

    for (int i = 0; i < 3; i++) {
        if (pid == 0) {
            dup2(ends[i][1], i);
            continue;
        }
        close_fd(&ends[i][1]);
        if (pid < 0)
            close_fd(&ends[i][0]);
        else if (ends[i][0] >= 0)
            fcntl(ends[i][0], F_SETFL, O_NONBLOCK);
    }
    streams->input = ends[0][0];
    streams->output[0].fd = ends[1][0];
    streams->output[1].fd = ends[2][0];
    return pid;
}

size_t room_in(const struct task_streams *streams, const struct task_stream *stream)
{
    size_t most = *streams->buffered_bytes < BUDGET_BYTES ? BUFFER_BYTES : LEAST_BYTES;

    return most - MIN(most, stream->kept.size);
}

static void drop_output(struct task_streams *streams, struct task_stream *stream, size_t size)
{
    struct text rest = {0};

    if (size == 0)
        return;
    text_add(&rest, stream->kept.data + size, stream->kept.size - size);
    text_free(&stream->kept);
    stream->kept = rest;
    *streams->buffered_bytes -= size;
}

void streams_close(struct task_streams *streams)
{
    close_fd(&streams->input);
    ARRAY_EACH (stream, streams->output) {
        close_fd(&stream->fd);
        drop_output(streams, stream, stream->kept.size);
    }
}

void read_output(struct task_streams *streams, struct task_stream *stream, bool has_ended)
{
    static char buffer[64 << 10];

    for (size_t room; stream->fd >= 0 && (room = room_in(streams, stream)) > 0;) {
        ssize_t count = read(stream->fd, buffer, MIN(room, sizeof buffer));

        if (count < 0 && errno == EAGAIN && !has_ended)
            return;
        if (count <= 0) {
            close_fd(&stream->fd);
            return;
        }
        text_add(&stream->kept, buffer, (size_t)count);
        *streams->buffered_bytes += (size_t)count;
    }
}

static void take_input(struct task_streams *streams, const TaskCall *call)
{
    uint64_t end = call->input_offset + call->input.len;

    if (streams->input >= 0 && call->input_offset <= streams->input_offset &&
        end > streams->input_offset) {
        ssize_t count =
            write(streams->input, call->input.data + (streams->input_offset - call->input_offset),
                  end - streams->input_offset);

        if (count < 0 && errno != EAGAIN)
            close_fd(&streams->input);
        streams->input_offset += (uint64_t)MAX(count, 0);
    }
    if (streams->input < 0)
        streams->input_offset = MAX(streams->input_offset, end); /* nobody reads it */
    if (call->input_ends && streams->input_offset >= end && isatty(streams->input))
        write_all(streams->input, (struct bytes){(const uint8_t *)"\4", 1});
    else if (call->input_ends && streams->input_offset >= end)
        close_fd(&streams->input);
}

void streams_take_call(struct task_streams *streams, const TaskCall *call)
{
    take_input(streams, call);
    if (call->rows && streams->input >= 0)
        ioctl(streams->input, TIOCSWINSZ,
              &(struct winsize){(unsigned short)call->rows, (unsigned short)call->columns});
    for (size_t i = 0; i < MIN(call->n_offsets, STREAMS); i++) {
        struct task_stream *stream = &streams->output[i];
        uint64_t arrived = call->offsets[i] > stream->offset
                               ? MIN(call->offsets[i] - stream->offset, stream->kept.size)
                               : 0;

        drop_output(streams, stream, arrived);
        stream->offset += arrived;
    }
}
