#include "shepherd/task.h"

#include <signal.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>
#include <utlist.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/process.h"
#include "base/socket.h"
#include "base/tree.h"
#include "node/spool_record.h"
#include "node/task_call.h"
#include "shepherd/steps.h"
#include "shepherd/task_streams.h"
#include "step/handover.h"
#include "wire/signal_target.h"

enum {
    LISTEN_MS = 4000, /* after which a call is answered with nothing */
    ABSENT_MS =
        30000,        /* after which a step that waits is passed over, until its srun calls again */
    MAX_TASKS = 8192, /* whose callers have yet to hear of their end */
    CANNOT_RUN = 127,
};

/* Kept for good, so that no task starts twice. */
struct known_task {
    uint64_t id;
    struct job_task *open; /* NULL once its caller has its exit status */
    struct tree_link link;
};

struct job_task {
    struct known_task *known;
    pid_t pid; /* 0 while it waits, and once it has been reaped */
    int64_t exit_status;
    struct task_streams streams;
    int listener; /* the connection of a call that waits for output, or -1 */
    size_t max_output;
    int64_t heard_ms;
    bool is_launcher, waits;
    struct job_step *step; /* that it is the root of, until that has ended */
    int64_t format1_step;  /* the number that an srun of release 0.1.0 has given it, or -1 */
    struct job_task *prev, *next;
};

struct job_tasks {
    const struct job_context *context;
    int socket;
    struct job_steps *steps;
    struct tree all;
    struct job_task *open;
    size_t open_count;
    int64_t ranks; /* that have task numbers, beyond one for each launcher */
    size_t buffered_bytes;
    bool may_grant; /* something has changed for the steps that wait */
    struct known_task *terminal;
    pid_t session_pid;
    bool is_winding_up;
    enum audience audience;
};

struct job_tasks *tasks_open(const char *spool_record, const struct job_context *context,
                             struct error *error)
{
    int socket = unix_listen(path_with(spool_record, CALLS_FILE).text);

    if (socket < 0)
        return error_set(error, "its node cannot make a socket beside %s: %m", spool_record), NULL;

    struct job_tasks *tasks = NEW(struct job_tasks);

    *tasks = (struct job_tasks){context, socket, steps_new(spool_record, context),
                                TREE(struct known_task, link, by_number)};
    return tasks;
}

static void end_task(struct job_tasks *tasks, struct job_task *task, int64_t exit_status)
{
    task->pid = 0;
    task->waits = false;
    task->exit_status = exit_status;
    if (task->step)
        step_end(tasks->steps, task->step, exit_status);
    tasks->may_grant |= task->step != NULL;
    task->step = NULL;
}

static void signal_task(struct job_tasks *tasks, struct job_task *task, int signal)
{
    if (task->waits && signal == SIGKILL)
        end_task(tasks, task, BY_SIGNAL + SIGKILL);
    else if (task->pid && task->is_launcher)
        sigqueue(task->pid, RELAYED_SIGNAL, (union sigval){signal});
    else if (task->pid && kill(-task->pid, signal) < 0)
        kill(task->pid, signal); /* it has yet to make its session */
}

/* A step's root passes it on to its other launchers. */
void tasks_signal(struct job_tasks *tasks, int64_t target, int signal)
{
    for (struct job_task *task = tasks->open; task; task = task->next) {
        int64_t number = task->step ? step_number(task->step) : task->format1_step;
        bool is_plain = !task->is_launcher && task->known != tasks->terminal;

        if (number >= 0 ? target == TO_STEPS || target == number + 1
                        : is_plain && target == TO_STEPS)
            signal_task(tasks, task, signal);
    }
}

static void retire(struct job_tasks *tasks, struct job_task *task)
{
    if (task->step)
        end_task(tasks, task, BY_SIGNAL + SIGKILL);
    streams_close(&task->streams);
    close_fd(&task->listener);
    task->known->open = NULL;
    DL_DELETE(tasks->open, task);
    tasks->open_count--;
    free(task);
}

void tasks_close(struct job_tasks *tasks)
{
    for (struct known_task *known; (known = tree_unravel(&tasks->all)); free(known))
        if (known->open)
            retire(tasks, known->open);
    steps_close(tasks->steps);
    close(tasks->socket);
    free(tasks);
}

static int64_t format1_step_of(const TaskProgram *program)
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

static struct job_task *add_task(struct job_tasks *tasks, const TaskCall *call)
{
    struct job_task *task = NEW(struct job_task);

    *task = (struct job_task){NEW(struct known_task),
                              .streams = {&tasks->buffered_bytes, -1, .output = {{-1}, {-1}}},
                              .listener = -1,
                              .heard_ms = monotonic_ms(),
                              .is_launcher = !call->program,
                              .format1_step = call->program ? format1_step_of(call->program) : -1};
    *task->known = (struct known_task){call->task, task};
    tree_insert(&tasks->all, task->known);
    DL_APPEND(tasks->open, task);
    tasks->open_count++;
    return task;
}

/* Either the call has a program, or there is a launch. */
static void spawn(struct job_tasks *tasks, struct job_task *task, const TaskCall *call,
                  const StepLaunch *launch)
{
    const TaskProgram *program = launch ? NULL : call->program;
    int64_t number =
        (int64_t)tree_count(&tasks->all) + tasks->ranks + !(program && program->is_job);
    struct error error;

    task->waits = false;
    if (launch && launch->n_shares && launch->shares[0]->node < launch->n_task_counts)
        tasks->ranks += launch->task_counts[launch->shares[0]->node] - 1;
    task->pid = fork_with_streams(&task->streams, program && program->terminal ? call : NULL);
    if (task->pid == 0) {
        if (program)
            become_task(tasks->context, program, number, &error);
        else
            become_launcher(tasks->context, launch,
                            task->step ? step_progress_file(task->step) : -1, number, &error);
        dprintf(STDERR_FILENO, "muster: on %s: %s\n", tasks->context->launch->node, error.text);
        _exit(CANNOT_RUN);
    }
    if (task->pid < 0) {
        struct text *complaint = &task->streams.output[1].kept;

        text_printf(complaint, "muster: %s cannot start a process: %m\n",
                    tasks->context->launch->node);
        tasks->buffered_bytes += complaint->size;
        end_task(tasks, task, CANNOT_RUN);
    } else if (program && program->is_job) {
        tasks->terminal = task->known;
        tasks->session_pid = task->pid;
    }
}

static void try_step(struct job_tasks *tasks, struct job_task *task)
{
    const StepLaunch *launch = step_grant(tasks->steps, task->step);

    if (launch)
        spawn(tasks, task, NULL, launch);
}

/* In the order in which they have asked. */
static void grant_steps(struct job_tasks *tasks)
{
    if (!tasks->may_grant || tasks->is_winding_up || tasks->context->terms->suspended)
        return;
    tasks->may_grant = false;
    for (struct job_task *task = tasks->open; task; task = task->next)
        if (task->waits && monotonic_ms() - task->heard_ms < ABSENT_MS)
            try_step(tasks, task);
}

static bool is_over(const struct job_task *task)
{
    return !task->pid && !task->waits && task->streams.output[0].fd < 0 &&
           task->streams.output[1].fd < 0;
}

/* Closes the connection. */
static void answer(const struct job_tasks *tasks, const struct job_task *task, int *fd,
                   bool with_output)
{
    ProtobufCBinaryData output[STREAMS];
    TaskAnswer reply = TASK_ANSWER__INIT;
    struct confinement latest = *tasks->context->confinement;

    reply.input_offset = task->streams.input_offset;
    reply.waits = task->waits;
    reply.ended = with_output && is_over(task);
    reply.exit_status = task->exit_status;
    reply.output = output;
    for (; with_output && reply.n_output < STREAMS; reply.n_output++) {
        const struct text *kept = &task->streams.output[reply.n_output].kept;

        output[reply.n_output] =
            (ProtobufCBinaryData){MIN(kept->size, task->max_output), (uint8_t *)kept->data};
        reply.ended &= kept->size <= task->max_output;
    }
    if (reply.ended && !tasks->context->is_first) {
        confinement_check(&latest); /* so that the heads have its cost before its caller goes on */
        reply.use = &latest.use;
    }
    send_answer(*fd, &reply);
    close_fd(fd);
}

static void serve(struct job_tasks *tasks, struct job_task *task, const TaskCall *call, int fd)
{
    tasks->may_grant |= task->waits && monotonic_ms() - task->heard_ms >= ABSENT_MS;
    task->heard_ms = monotonic_ms();
    streams_take_call(&task->streams, call);
    if (call->signal > 0 && call->signal < NSIG &&
        !(call->signal == SIGCONT && tasks->context->terms->suspended))
        signal_task(tasks, task, (int)call->signal);

    /* A call that was overtaken by its own repetition must not take that one's place. */
    if (call->listens && call->n_offsets == STREAMS && !(call->step && task->waits) &&
        call->offsets[0] == task->streams.output[0].offset &&
        call->offsets[1] == task->streams.output[1].offset) {
        if (task->listener >= 0)
            answer(tasks, task, &task->listener, false);
        task->listener = fd;
        task->max_output = call->max_output ? call->max_output : SIZE_MAX;
        return;
    }
    answer(tasks, task, &fd, false);
    if (is_over(task) && (call->has_exit_status || (task->is_launcher && call->signal == SIGKILL)))
        retire(tasks, task);
}

/* srun takes BAD_STATE for a sign that it must do as release 0.1.0 did. */
static Status objection(const struct job_tasks *tasks, const TaskCall *call, struct error *why)
{
    const Launch *launch = tasks->context->launch;

    error_set(why, "the job has no such task");
    if (!call->program && !(launch->crew && (call->step ? tasks->context->is_first
                                                        : call->branch && call->branch->spec)))
        return STATUS__BAD_STATE;
    error_set(why, "the job waits for no terminal");
    if (call->program && call->program->is_job && (!launch->job->interactive || tasks->terminal))
        return STATUS__BAD_STATE;
    error_set(why, "the job has %d tasks or steps on %s already; start fewer at once", MAX_TASKS,
              launch->node);
    if (tasks->open_count >= MAX_TASKS)
        return call->program ? STATUS__BAD_STATE : STATUS__OVER_LIMIT;
    return !call->program && call->step && !steps_admit(tasks->steps, call->step, why)
               ? STATUS__OVER_LIMIT
               : STATUS__OK;
}

static void start(struct job_tasks *tasks, const TaskCall *call, int fd)
{
    struct error why;
    TaskAnswer refusal = TASK_ANSWER__INIT;

    if ((refusal.status = objection(tasks, call, &why))) {
        refusal.text = why.text;
        send_answer(fd, &refusal);
        close(fd);
        return;
    }
    grant_steps(tasks); /* those that have waited come first */

    struct job_task *task = add_task(tasks, call);

    if (!call->program && call->step) {
        task->waits = true;
        task->step = step_new(call->step);
        try_step(tasks, task);
    } else {
        spawn(tasks, task, call, call->program ? NULL : call->branch);
    }
    serve(tasks, task, call, fd);
}

static bool is_hushed(const struct job_tasks *tasks, const struct job_task *task)
{
    if (!tasks->is_winding_up || (task && task->known == tasks->terminal))
        return false;
    return !task || tasks->audience < (task->is_launcher ? STEPS_TOO : ALL_THAT_HAVE_BEGUN);
}

/* To a call that is for no open task. */
static void answer_plainly(const struct job_tasks *tasks, const TaskCall *call, int fd)
{
    TaskAnswer *reply = WIRE_NEW(task_answer);

    if (call->lists_steps)
        steps_list(tasks->steps, reply);
    send_answer(fd, reply);
    wire_free(reply);
    close(fd);
}

static void take_call(struct job_tasks *tasks, int fd)
{
    TaskCall *call = receive_call(fd);
    const struct known_task *known = call ? tree_find(&tasks->all, &call->task) : NULL;
    struct job_task *task = known ? known->open : NULL;

    if (call && (call->lists_steps || (known && !task)))
        answer_plainly(tasks, call, fd);
    else if (!call || is_hushed(tasks, task) || (!task && tasks->context->terms->suspended))
        close(fd); /* the call is made again */
    else if (task)
        serve(tasks, task, call, fd);
    else
        start(tasks, call, fd);
    wire_free(call);
}

static void tell_listeners(struct job_tasks *tasks)
{
    int64_t now_ms = monotonic_ms();

    for (struct job_task *task = tasks->open; task; task = task->next) {
        const struct task_stream *output = task->streams.output;

        for (size_t i = 0; i < STREAMS && !task->pid; i++)
            read_output(&task->streams, &task->streams.output[i], true);
        if (task->listener < 0 || is_hushed(tasks, task))
            continue;
        if (output[0].kept.size || output[1].kept.size || is_over(task) ||
            now_ms - task->heard_ms >= LISTEN_MS)
            answer(tasks, task, &task->listener, true);
    }
}

void tasks_poll(struct job_tasks *tasks, struct pollfd *others, size_t count, int64_t wait_ms)
{
    struct pollfd *sources = NEW_ARRAY(struct pollfd, count + 1 + STREAMS * tasks->open_count);
    struct pollfd *next = sources + count + 1;

    grant_steps(tasks);
    tell_listeners(tasks);
    steps_save(tasks->steps);
    memcpy(sources, others, count * sizeof *others);
    sources[count] = (struct pollfd){tasks->socket, POLLIN};
    for (const struct job_task *task = tasks->open; task; task = task->next)
        for (size_t i = 0; i < STREAMS && task->pid; i++) {
            const struct task_stream *stream = &task->streams.output[i];

            *next++ = (struct pollfd){room_in(&task->streams, stream) ? stream->fd : -1, POLLIN};
        }
    poll(sources, (nfds_t)(next - sources), (int)MAX(MIN(wait_ms, LISTEN_MS / 4), 0));
    memcpy(others, sources, count * sizeof *others);
    next = sources + count + 1;
    for (struct job_task *task = tasks->open; task; task = task->next)
        for (size_t i = 0; i < STREAMS && task->pid; i++)
            if (next++->revents)
                read_output(&task->streams, &task->streams.output[i], false);
    for (int fd;
         sources[count].revents && (fd = accept4(tasks->socket, NULL, NULL, SOCK_CLOEXEC)) >= 0;)
        take_call(tasks, fd);
    free(sources);
}

void tasks_note_exit(struct job_tasks *tasks, pid_t pid, int64_t exit_status)
{
    for (struct job_task *task = tasks->open; task; task = task->next)
        if (task->pid == pid)
            end_task(tasks, task, exit_status);
}

bool tasks_have_run(const struct job_tasks *tasks)
{
    return tree_count(&tasks->all) > 0;
}

void tasks_announce_end(struct job_tasks *tasks)
{
    for (struct job_task *task = tasks->open; task; task = task->next)
        if (task->step)
            signal_task(tasks, task, JOB_IS_ENDING);
}

void tasks_wind_up(struct job_tasks *tasks, enum audience audience, StepRecord__End why)
{
    tasks->audience = audience;
    tasks->is_winding_up = true;
    steps_wind_up(tasks->steps, why);
    for (struct job_task *task = tasks->open; task; task = task->next)
        if (task->waits)
            end_task(tasks, task, BY_SIGNAL + SIGTERM);
}

bool tasks_owe_last_words(const struct job_tasks *tasks)
{
    for (const struct job_task *task = tasks->open; task; task = task->next)
        if (task->is_launcher && tasks->audience == STEPS_TOO &&
            monotonic_ms() - task->heard_ms < LISTEN_MS + 1000)
            return true;
    return false;
}

struct interactive_task tasks_interactive(const struct job_tasks *tasks)
{
    const struct job_task *task = tasks->terminal ? tasks->terminal->open : NULL;

    return (struct interactive_task){tasks->session_pid, tasks->terminal && !task,
                                     task ? task->heard_ms : monotonic_ms()};
}
