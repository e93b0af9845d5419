/* task.c - the calls that reach a job's nodes. */
#include <stdlib.h>
#include <sys/param.h>

#include "base/clock.h"
#include "client/handle.h"

enum {
    TRY_MS = 6000, /* a little longer than a shepherd keeps a call waiting */
    FIRST_PAUSE_MS = 5,
    LAST_PAUSE_MS = 250,
    INPUT_BYTES = 64 << 10,
};

static TaskCall call_to(const struct muster_task *task)
{
    TaskCall call = TASK_CALL__INIT;

    call.job = field_of(task->job);
    call.node = field_of(task->node);
    call.task = task->id;
    return call;
}

static enum muster_status try_once(struct muster *muster, TaskCall *call)
{
    void (*tell)(void *, const char *) = muster->tell;
    int64_t timeout_ms = muster->timeout_ms;
    Request request = REQUEST__INIT;

    request.kind_case = REQUEST__KIND_TASK;
    request.task = call;
    muster->timeout_ms = MIN(timeout_ms, TRY_MS);
    muster->tell = NULL;

    enum muster_status status = exchange(muster, &request);

    muster->timeout_ms = timeout_ms;
    muster->tell = tell;
    if (status == MUSTER_OK && !muster->answer->reply->task)
        return give_up(muster, MUSTER_BAD_REQUEST, "the heads do not know of tasks; upgrade them");
    return status;
}

enum muster_status call_node(struct muster *muster, TaskCall *call)
{
    int64_t deadline_ms = monotonic_ms() + muster->timeout_ms;

    for (int64_t pause_ms = FIRST_PAUSE_MS;; pause_ms = MIN(2 * pause_ms, LAST_PAUSE_MS)) {
        enum muster_status status = try_once(muster, call);

        if ((status != MUSTER_BUSY && status != MUSTER_UNREACHABLE) ||
            monotonic_ms() >= deadline_ms)
            return status;
        sleep_ms(pause_ms);
    }
}

enum muster_status muster_task_start(struct muster *muster, struct muster_task *task,
                                     const struct muster_task_program *what)
{
    TaskProgram program = TASK_PROGRAM__INIT;

    while (!task->id)
        arc4random_buf(&task->id, sizeof task->id);

    TaskCall call = call_to(task);

    program.command = join_words(what->command);
    program.environment = join_words(what->environment);
    program.terminal = what->terminal;
    program.is_job = what->is_job;
    call.program = &program;
    call.rows = what->rows;
    call.columns = what->columns;

    enum muster_status status = program.command.data && program.environment.data
                                    ? call_node(muster, &call)
                                    : give_up(muster, MUSTER_NO_MEMORY, "out of memory");

    free(program.command.data);
    free(program.environment.data);
    return status;
}

enum muster_status muster_task_write(struct muster *muster, struct muster_task *task,
                                     const void *data, size_t size)
{
    uint64_t first = task->input_offset;
    TaskCall call = call_to(task);

    call.input_ends = size == 0;
    do {
        size_t sent = task->input_offset - first;

        call.input = (ProtobufCBinaryData){MIN(size - sent, INPUT_BYTES),
                                           size ? (uint8_t *)data + sent : NULL};
        call.input_offset = task->input_offset;

        enum muster_status status = call_node(muster, &call);

        if (status != MUSTER_OK)
            return status;
        task->input_offset = MAX(task->input_offset, muster->answer->reply->task->input_offset);
        if (size && task->input_offset == call.input_offset)
            sleep_ms(LAST_PAUSE_MS / 10); /* it is not reading */
    } while (task->input_offset < first + size);
    return MUSTER_OK;
}

enum muster_status muster_task_signal(struct muster *muster, const struct muster_task *task,
                                      int signal)
{
    TaskCall call = call_to(task);

    call.signal = signal;
    return call_node(muster, &call);
}

enum muster_status muster_task_resize(struct muster *muster, const struct muster_task *task,
                                      unsigned rows, unsigned columns)
{
    TaskCall call = call_to(task);

    call.rows = rows;
    call.columns = columns;
    return call_node(muster, &call);
}

enum muster_status muster_task_read(struct muster *muster, struct muster_task *task,
                                    muster_output *output, void *context)
{
    TaskCall call = call_to(task);

    call.listens = true;
    call.offsets = task->output_offsets;
    call.n_offsets = 2;

    enum muster_status status = call_node(muster, &call);

    if (status != MUSTER_OK)
        return status;

    const TaskAnswer *answer = muster->answer->reply->task;

    for (size_t i = 0; i < MIN(answer->n_output, call.n_offsets); i++) {
        if (answer->output[i].len)
            output(context, 1 + (int)i, answer->output[i].data, answer->output[i].len);
        task->output_offsets[i] += answer->output[i].len;
    }
    task->ended = answer->ended;
    task->exit_status = (int)answer->exit_status;
    call.listens = false;
    call.has_exit_status = true;
    if (task->ended && try_once(muster, &call) != MUSTER_OK)
        forget_answer(muster); /* no matter: it only lets the node forget the task sooner */
    return MUSTER_OK;
}

enum muster_status muster_read_output(struct muster *muster, const char *job, int stream,
                                      uint64_t offset, muster_output *output, void *context)
{
    TaskCall call = call_to(&(struct muster_task){job});

    call.offsets = (uint64_t[]){offset, offset};
    call.n_offsets = stream == 2 ? 2 : 1;

    enum muster_status status = call_node(muster, &call);
    const TaskAnswer *answer = status == MUSTER_OK ? muster->answer->reply->task : NULL;

    if (answer && answer->n_output && answer->output[0].len)
        output(context, stream, answer->output[0].data, answer->output[0].len);
    return status;
}
