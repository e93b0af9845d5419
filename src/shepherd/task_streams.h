/* task_streams.h - a task's standard streams, on its shepherd's side. */
#pragma once

#include <sys/types.h>

#include "wire/wire.h"

enum {
    STREAMS = 2
};

struct task_stream {
    int fd; /* -1 at its end */
    struct text kept;
    uint64_t offset; /* of what is kept */
};

struct task_streams {
    size_t *buffered_bytes; /* by all of the job's tasks */
    int input;              /* -1 at its end */
    uint64_t input_offset;
    struct task_stream output[STREAMS];
};

void close_fd(int *fd);

/* Like fork(), and the child's standard streams are the other ends. A `terminal` may be NULL. */
pid_t fork_with_streams(struct task_streams *streams, const TaskCall *terminal);
void streams_close(struct task_streams *streams);

/* Takes the call's input and size, and drops the output that its offsets show to have arrived. */
void streams_take_call(struct task_streams *streams, const TaskCall *call);

size_t room_in(const struct task_streams *streams, const struct task_stream *stream);

/* Once the task has ended, whatever it has left behind may write on in vain. */
void read_output(struct task_streams *streams, struct task_stream *stream, bool has_ended);
