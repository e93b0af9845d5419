#include "shepherd/task.h"

#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>
#include <utlist.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/socket.h"
#include "base/tree.h"
#include "node/spool_record.h"
#include "node/task_call.h"
#include "wire/signal_target.h"

enum {
    STREAMS = 2,
    BUFFER_BYTES = 256 << 10, /* of each; a task that is further ahead of its reader waits */
    BUDGET_BYTES = 8 << 20,   /* of all buffers, which the job's own limit does not cover */
    LEAST_BYTES = 1 << 10,    /* that each may hold past the budget, so that no task is stuck */
    LISTEN_MS = 4000,         /* after which a call is answered with nothing */
    MAX_TASKS = 4096,         /* whose callers have yet to hear of their end */
    CANNOT_RUN = 127,
};

struct task_stream {
    int fd; /* -1 at its end */
    struct text kept;
    uint64_t offset; /* of what is kept */
};

struct job_task {
    uint64_t id;
    pid_t pid; /* 0 once it has been reaped */
    int64_t exit_status;
    int input; /* -1 at its end */
    uint64_t input_offset;
    struct task_stream streams[STREAMS];
    int listener; /* the connection of a call that waits for output, or -1 */
    int64_t heard_ms;
    bool is_open; /* else only its id is kept, so that it never starts twice */
    int64_t step; /* its number, or -1 if no srun has started it */
    struct tree_link link;
    struct job_task *prev, *next;
};

struct job_tasks {
    const struct job_context *context;
    int socket;
    struct tree all;
    struct job_task *open;
    size_t open_count;
    size_t buffered_bytes;
    struct job_task *terminal;
    pid_t session_pid;
    bool is_winding_up, has_script;
};

static void close_fd(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

struct job_tasks *tasks_open(const char *spool_record, const struct job_context *context,
                             struct error *error)
{
    int socket = unix_listen(path_with(spool_record, CALLS_FILE).text);

    if (socket < 0)
        return error_set(error, "its node cannot make a socket beside %s: %m", spool_record), NULL;

    struct job_tasks *tasks = NEW(struct job_tasks);

    *tasks = (struct job_tasks){context, socket, TREE(struct job_task, link, by_number)};
    return tasks;
}

static size_t room_in(const struct job_tasks *tasks, const struct task_stream *stream)
{
    size_t most = tasks->buffered_bytes < BUDGET_BYTES ? BUFFER_BYTES : LEAST_BYTES;

    return most - MIN(most, stream->kept.size);
}

static void drop_output(struct job_tasks *tasks, struct task_stream *stream, size_t size)
{
    struct text rest = {0};

    if (size == 0)
        return;
    text_add(&rest, stream->kept.data + size, stream->kept.size - size);
    text_free(&stream->kept);
    stream->kept = rest;
    tasks->buffered_bytes -= size;
}

static void signal_task(const struct job_task *task, int signal)
{
    if (task->pid && kill(-task->pid, signal) < 0)
        kill(task->pid, signal); /* it has yet to make its session */
}

void tasks_signal(const struct job_tasks *tasks, int64_t target, int signal)
{
    for (const struct job_task *task = tasks->open; task; task = task->next)
        if (task != tasks->terminal && (target == TO_STEPS || target == task->step + 1))
            signal_task(task, signal);
}

static void retire(struct job_tasks *tasks, struct job_task *task)
{
    close_fd(&task->input);
    close_fd(&task->listener);
    ARRAY_EACH (stream, task->streams) {
        close_fd(&stream->fd);
        drop_output(tasks, stream, stream->kept.size);
    }
    task->is_open = false;
    DL_DELETE(tasks->open, task);
    tasks->open_count--;
}

void tasks_close(struct job_tasks *tasks)
{
    for (struct job_task *task; (task = tree_pop(&tasks->all)); free(task))
        if (task->is_open)
            retire(tasks, task);
    close(tasks->socket);
    free(tasks);
}

/* ends[i][0] is ours and ends[i][1] the task's, for its three standard streams. */
static bool open_ends(const TaskCall *call, int ends[3][2])
{
    struct winsize size = {(unsigned short)call->rows, (unsigned short)call->columns};

    if (!call->program->terminal) {
        int input[2];

        if (pipe2(input, O_CLOEXEC) < 0)
            return false;
        ends[0][0] = input[1];
        ends[0][1] = input[0];
        return pipe2(ends[1], O_CLOEXEC) == 0 && pipe2(ends[2], O_CLOEXEC) == 0;
    }
    if (openpty(&ends[0][0], &ends[0][1], NULL, NULL, &size) < 0)
        return false;
    ends[1][0] = dup(ends[0][0]);
    ends[1][1] = dup(ends[0][1]);
    ends[2][1] = dup(ends[0][1]);
    return ends[1][0] >= 0 && ends[1][1] >= 0 && ends[2][1] >= 0;
}

static int64_t step_of(const TaskProgram *program)
{
    struct bytes environment = bytes_of(program->environment);
    int64_t step = -1;

    if (!are_words(environment))
        return step;
    EACH_WORD (variable, environment)
        if (starts_with(variable, "SLURM_STEP_ID="))
            step = number_after(variable, "=");
    return step;
}

static struct job_task *start(struct job_tasks *tasks, const TaskCall *call)
{
    int ends[3][2] = {{-1, -1}, {-1, -1}, {-1, -1}};
    pid_t pid = open_ends(call, ends) ? fork() : -1;
    struct error error;

    if (pid == 0) {
        for (int i = 0; i < 3; i++)
            dup2(ends[i][1], i);
        become_task(tasks->context, call->program,
                    1 + (int64_t)tree_count(&tasks->all) + !call->program->is_job, &error);
        dprintf(STDERR_FILENO, "muster: on %s: %s\n", tasks->context->launch->node, error.text);
        _exit(CANNOT_RUN);
    }
    for (int i = 0; i < 3; i++) {
        close_fd(&ends[i][1]);
        if (pid < 0)
            close_fd(&ends[i][0]);
        else if (ends[i][0] >= 0)
            fcntl(ends[i][0], F_SETFL, O_NONBLOCK);
    }
    if (pid < 0)
        return NULL;

    struct job_task *task = NEW(struct job_task);

    *task = (struct job_task){call->task,
                              pid,
                              .input = ends[0][0],
                              .streams = {{ends[1][0]}, {ends[2][0]}},
                              -1,
                              .is_open = true,
                              .step = step_of(call->program)};
    tree_insert(&tasks->all, task);
    DL_APPEND(tasks->open, task);
    tasks->open_count++;
    if (call->program->is_job) {
        tasks->terminal = task;
        tasks->session_pid = pid;
    }
    return task;
}

/* Once the task has ended, whatever it has left behind may write on in vain. */
static void read_output(struct job_tasks *tasks, const struct job_task *task,
                        struct task_stream *stream)
{
    char buffer[16384];

    for (size_t room; stream->fd >= 0 && (room = room_in(tasks, stream)) > 0;) {
        ssize_t count = read(stream->fd, buffer, MIN(room, sizeof buffer));

        if (count < 0 && errno == EAGAIN && task->pid)
            return;
        if (count <= 0) {
            close_fd(&stream->fd);
            return;
        }
        text_add(&stream->kept, buffer, (size_t)count);
        tasks->buffered_bytes += (size_t)count;
    }
}

static bool is_over(const struct job_task *task)
{
    return !task->pid && task->streams[0].fd < 0 && task->streams[1].fd < 0;
}

/* Closes the connection. */
static void answer(const struct job_tasks *tasks, const struct job_task *task, int *fd,
                   bool with_output)
{
    ProtobufCBinaryData output[STREAMS] = {lend_bytes(text_bytes(&task->streams[0].kept)),
                                           lend_bytes(text_bytes(&task->streams[1].kept))};
    TaskAnswer reply = TASK_ANSWER__INIT;
    struct confinement latest = *tasks->context->confinement;

    reply.input_offset = task->input_offset;
    if (with_output) {
        reply.output = output;
        reply.n_output = STREAMS;
        reply.ended = is_over(task);
        reply.exit_status = task->exit_status;
    }
    if (reply.ended) {
        confinement_check(&latest); /* so that the heads have its cost before its caller goes on */
        reply.use = &latest.use;
    }
    send_answer(*fd, &reply);
    close_fd(fd);
}

static void take_input(struct job_task *task, const TaskCall *call)
{
    uint64_t end = call->input_offset + call->input.len;

    if (task->input >= 0 && call->input_offset <= task->input_offset && end > task->input_offset) {
        ssize_t count =
            write(task->input, call->input.data + (task->input_offset - call->input_offset),
                  end - task->input_offset);

        if (count < 0 && errno != EAGAIN)
            close_fd(&task->input);
        task->input_offset += (uint64_t)MAX(count, 0);
    }
    if (task->input < 0)
        task->input_offset = MAX(task->input_offset, end); /* nobody reads it */
    if (call->input_ends && task->input_offset >= end && isatty(task->input))
        write_all(task->input, (struct bytes){(const uint8_t *)"\4", 1});
    else if (call->input_ends && task->input_offset >= end)
        close_fd(&task->input);
}

static void serve(struct job_tasks *tasks, struct job_task *task, const TaskCall *call, int fd)
{
    task->heard_ms = monotonic_ms();
    take_input(task, call);
    if (call->rows && task->input >= 0)
        ioctl(task->input, TIOCSWINSZ,
              &(struct winsize){(unsigned short)call->rows, (unsigned short)call->columns});
    if (call->signal > 0 && call->signal < NSIG &&
        !(call->signal == SIGCONT && tasks->context->terms->suspended))
        signal_task(task, (int)call->signal);
    for (size_t i = 0; i < MIN(call->n_offsets, STREAMS); i++) {
        struct task_stream *stream = &task->streams[i];
        uint64_t arrived = call->offsets[i] > stream->offset
                               ? MIN(call->offsets[i] - stream->offset, stream->kept.size)
                               : 0;

        drop_output(tasks, stream, arrived);
        stream->offset += arrived;
    }

    /* A call that was overtaken by its own repetition must not take that one's place. */
    if (call->listens && task->is_open && call->n_offsets == STREAMS &&
        call->offsets[0] == task->streams[0].offset &&
        call->offsets[1] == task->streams[1].offset) {
        if (task->listener >= 0)
            answer(tasks, task, &task->listener, false);
        task->listener = fd;
        return;
    }
    answer(tasks, task, &fd, false);
    if (call->has_exit_status && task->is_open && is_over(task))
        retire(tasks, task);
}

static const char *objection(const struct job_tasks *tasks, const TaskCall *call)
{
    const Launch *launch = tasks->context->launch;

    if (!call->program)
        return "the job has no such task";
    if (call->program->is_job && (!launch->job->interactive || tasks->terminal))
        return "the job waits for no terminal";
    return tasks->open_count >= MAX_TASKS ? "the job has too many tasks on that node" : NULL;
}

/* An srun in the job's script waits to hear of its task, and would keep the job until SIGKILL. */
static bool is_hushed(const struct job_tasks *tasks, const struct job_task *task)
{
    return tasks->is_winding_up && (!task || (task != tasks->terminal && !tasks->has_script));
}

static void take_call(struct job_tasks *tasks, int fd)
{
    TaskCall *call = receive_call(fd);
    struct job_task *task = call ? tree_find(&tasks->all, &call->task) : NULL;
    const char *objected = call && !task ? objection(tasks, call) : NULL;
    TaskAnswer refusal = TASK_ANSWER__INIT;

    if (!call || is_hushed(tasks, task) || (!task && tasks->context->terms->suspended)) {
        close(fd); /* the call is made again */
    } else if (task || (!objected && (task = start(tasks, call)))) {
        serve(tasks, task, call, fd);
    } else {
        refusal.status = STATUS__BAD_STATE;
        refusal.text = lend(objected ? objected : "the node cannot start a process");
        send_answer(fd, &refusal);
        close(fd);
    }
    wire_free(call);
}

static void tell_listeners(struct job_tasks *tasks)
{
    struct job_task *task;

    DL_FOREACH (tasks->open, task) {
        ARRAY_EACH (stream, task->streams)
            read_output(tasks, task, stream);
        if (task->listener < 0 || is_hushed(tasks, task))
            continue;
        if (task->streams[0].kept.size || task->streams[1].kept.size || is_over(task) ||
            monotonic_ms() - task->heard_ms >= LISTEN_MS)
            answer(tasks, task, &task->listener, true);
    }
}

void tasks_poll(struct job_tasks *tasks, struct pollfd *others, size_t count, int64_t wait_ms)
{
    struct pollfd *sources = NEW_ARRAY(struct pollfd, count + 1 + STREAMS * tasks->open_count);
    size_t used = count;
    const struct job_task *task;

    tell_listeners(tasks);
    memcpy(sources, others, count * sizeof *others);
    sources[used++] = (struct pollfd){tasks->socket, POLLIN};
    DL_FOREACH (tasks->open, task) {
        ARRAY_EACH (stream, task->streams)
            if (room_in(tasks, stream) > 0)
                sources[used++] = (struct pollfd){stream->fd, POLLIN};
    }
    poll(sources, used, (int)MAX(MIN(wait_ms, LISTEN_MS / 4), 0));
    memcpy(others, sources, count * sizeof *others);
    for (int fd;
         sources[count].revents && (fd = accept4(tasks->socket, NULL, NULL, SOCK_CLOEXEC)) >= 0;)
        take_call(tasks, fd);
    free(sources);
}

void tasks_note_exit(struct job_tasks *tasks, pid_t pid, int64_t exit_status)
{
    struct job_task *task;

    DL_FOREACH (tasks->open, task) {
        if (task->pid == pid) {
            task->pid = 0;
            task->exit_status = exit_status;
        }
    }
}

bool tasks_have_run(const struct job_tasks *tasks)
{
    return tree_count(&tasks->all) > 0;
}

void tasks_wind_up(struct job_tasks *tasks, bool has_script)
{
    tasks->has_script = has_script;
    tasks->is_winding_up = true;
}

struct interactive_task tasks_interactive(const struct job_tasks *tasks)
{
    const struct job_task *task = tasks->terminal;

    return task ? (struct interactive_task){tasks->session_pid, !task->is_open, task->heard_ms}
                : (struct interactive_task){0};
}
