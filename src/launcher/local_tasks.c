/* local_tasks.c - the step's tasks on this node, and their standard streams. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pty.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/process.h"
#include "base/socket.h"
#include "base/units.h"
#include "launcher/launcher.h"
#include "step/file_names.h"
#include "step/labels.h"

enum {
    MAX_LINE_BYTES = 64 << 10,
    MAX_LEFT_BYTES = 1 << 20, /* in a pipe; past that, what a task has left behind is writing */
    CANNOT_RUN = 2,           /* as in Slurm */
};

static bool is_for_srun(const char *pattern, const struct local_task *task)
{
    return !*pattern || (names_one_task(pattern) && strtoll(pattern, NULL, 10) == task->rank);
}

/* A file that the node's tasks share is emptied only for the first. */
static int open_file(const struct local_task *task, const char *pattern, int flags,
                     struct error *error)
{
    bool empties = flags != O_RDONLY && !task->launcher->spec->appends &&
                   !getenv("SLURM_RESTART_COUNT") && (task->local == 0 || is_file_of_task(pattern));
    char *path = step_file_path(names_one_task(pattern) ? "none" : pattern);
    int fd = open(path, flags | O_CLOEXEC | (empties ? O_TRUNC : 0), 0666);

    if (fd < 0)
        error_set(error, "Could not open %s file %s: %m", flags == O_RDONLY ? "stdin" : "output",
                  path);
    free(path);
    return fd;
}

/* Each of these returns the task's end, or -1. */
static int open_pipe(int *ours, bool we_write, struct error *error)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_set(error, "cannot make a pipe: %m"), -1;
    *ours = ends[we_write];
    fcntl(*ours, F_SETFL, O_NONBLOCK);
    return ends[!we_write];
}

static int open_input(struct local_task *task, struct error *error)
{
    const StepSpec *spec = task->launcher->spec;
    const char *pattern = spec->terminal ? "none" : spec->input;

    return is_for_srun(pattern, task) ? open_pipe(&task->input, true, error)
                                      : open_file(task, pattern, O_RDONLY, error);
}

static int open_output(struct task_output *output, const char *pattern, struct error *error)
{
    const StepSpec *spec = output->task->launcher->spec;

    pattern = spec->terminal ? "none" : pattern;
    if (is_for_srun(pattern, output->task))
        return open_pipe(&output->fd, false, error);

    int file = open_file(output->task, pattern, O_WRONLY | O_CREAT | O_APPEND, error);

    if (file < 0 || !spec->is_labelled)
        return file;
    output->file = file;
    return open_pipe(&output->fd, false, error);
}

static struct winsize window_of(const TerminalSize *size)
{
    return (struct winsize){(unsigned short)size->rows, (unsigned short)size->columns};
}

static bool open_terminal(struct local_task *task, int theirs[3], struct error *error)
{
    struct winsize size = window_of(task->launcher->spec->terminal);

    if (openpty(&task->input, &theirs[0], NULL, NULL, &size) < 0)
        return fail(error, "cannot make a terminal: %m");
    fcntl(task->input, F_SETFL, O_NONBLOCK);
    task->output[0].fd = dup(task->input);
    theirs[1] = dup(theirs[0]);
    theirs[2] = dup(theirs[0]);
    return true;
}

static bool open_streams(struct local_task *task, int theirs[3], struct error *error)
{
    const StepSpec *spec = task->launcher->spec;

    if (spec->terminal && task->rank == 0)
        return open_terminal(task, theirs, error);
    if ((theirs[0] = open_input(task, error)) < 0 ||
        (theirs[1] = open_output(&task->output[0], spec->output, error)) < 0)
        return false;
    theirs[2] = *spec->output && !names_one_task(spec->output) && same(spec->output, spec->error)
                    ? dup(theirs[1])
                    : open_output(&task->output[1], spec->error, error);
    return theirs[2] >= 0;
}

void resize_terminal(const struct launcher *launcher, const TerminalSize *size)
{
    struct winsize window = window_of(size);

    if (launcher->task_count > 0 && launcher->tasks[0].input >= 0)
        ioctl(launcher->tasks[0].input, TIOCSWINSZ, &window);
}

static void start_task(struct local_task *task)
{
    int theirs[] = {-1, -1, -1, task->launcher->pmi ? pmi_connect(task) : -1};
    int count = theirs[3] < 0 ? 3 : 4;
    struct error error;

    describe_rank(task);
    if (!open_streams(task, theirs, &error)) {
        task->exit_status = EXIT_FAILURE;
    } else if ((task->pid = fork()) < 0) {
        error_set(&error, "cannot start a process: %m");
        task->pid = 0;
        task->exit_status = CANNOT_RUN;
    } else if (task->pid == 0) {
        for (int i = 0; i < count; i++)
            dup2(theirs[i], i);
        fcntl(count - 1, F_SETFD, 0);
        close_range((unsigned)count, ~0U, 0);
        become_rank(task);
    }
    if (!task->pid) {
        error_set(&error, "muster: error: %s: %s\n", task->launcher->launch->node,
                  make_printable(error.text));
        send_up(task->launcher, &STEP_MESSAGE(NOTICE, notice, error.text));
    }
    ARRAY_EACH (fd, theirs)
        close_keeping_errno(*fd);
}

void start_tasks(struct launcher *launcher)
{
    if (!launcher->share)
        return;
    launcher->tasks =
        NEW_ARRAY(struct local_task, launcher->launch->task_counts[launcher->share->node]);
    for (uint32_t rank = 0; rank < launcher->ranks.count; rank++) {
        struct local_task *task = &launcher->tasks[launcher->task_count];

        if (launcher->ranks.nodes[rank] == launcher->share->node)
            *task =
                (struct local_task){launcher, rank, (uint32_t)launcher->task_count++, .input = -1,
                                    .output = {{task, -1, 1, -1}, {task, -1, 2, -1}}};
    }
    describe_step(launcher);
    launcher->pmi = launcher->spec->offers_pmi ? pmi_new(launcher) : NULL;
    launcher->pmix = launcher->spec->offers_pmix ? pmix_open(launcher) : NULL;
    for (size_t i = 0; i < launcher->task_count; i++)
        start_task(&launcher->tasks[i]);
}

/* Only whole lines, so that those of different tasks do not mix. */
static void pass_on(struct task_output *output, bool is_last)
{
    struct launcher *launcher = output->task->launcher;
    const char *end =
        output->partial.size ? memrchr(output->partial.data, '\n', output->partial.size) : NULL;
    size_t whole = end ? (size_t)(end - output->partial.data) + 1 : 0;
    bool takes_all =
        is_last || launcher->spec->is_unbuffered || output->partial.size - whole >= MAX_LINE_BYTES;
    TaskOutput lines = TASK_OUTPUT__INIT;

    lines.rank = output->task->rank;
    lines.stream = output->stream;
    lines.data = (ProtobufCBinaryData){takes_all ? output->partial.size : whole,
                                       (uint8_t *)output->partial.data};
    if (lines.data.len == 0)
        return;
    if (output->file >= 0)
        write_labelled(output->file, &lines, launcher->ranks.count);
    else
        send_up(launcher, &STEP_MESSAGE(OUTPUT, output, &lines));
    text_drop_front(&output->partial, lines.data.len);
}

static void close_output(struct task_output *output)
{
    pass_on(output, true);
    text_free(&output->partial);
    output->fd = close_keeping_errno(output->fd);
    output->file = close_keeping_errno(output->file);
}

static void take_output(void *context)
{
    struct task_output *output = context;

    if (output->fd >= 0 && read_some(output->fd, &output->partial))
        pass_on(output, false);
    else
        close_output(output);
}

static void give_input(void *context)
{
    struct local_task *task = context;
    const struct launcher *launcher = task->launcher;
    size_t done = task->taken - launcher->input_taken;
    ssize_t count = write(task->input, launcher->input.data + done, launcher->input.size - done);

    if (count < 0 && errno != EAGAIN)
        task->input = close_keeping_errno(task->input);
    task->taken += (uint64_t)MAX(count, 0);
}

static void report_end(struct local_task *task)
{
    TaskEnd end = TASK_END__INIT;

    task->input = close_keeping_errno(task->input);
    ARRAY_EACH (output, task->output) {
        for (size_t before = SIZE_MAX; output->fd >= 0 && output->partial.size != before &&
                                       output->partial.size < MAX_LEFT_BYTES;) {
            before = output->partial.size;
            read_some(output->fd, &output->partial);
        }
        close_output(output);
    }
    task->is_reported = true;
    end.rank = task->rank;
    end.exit_status = task->exit_status;
    send_up(task->launcher, &STEP_MESSAGE(TASK_END, task_end, &end));
    if (task->exit_status && task->launcher->pmix)
        pmix_listen(task->launcher->pmix);
    if (task->exit_status && task->is_in_mpi && !task->launcher->kill_ms)
        stop_step(task->launcher, STEP_RECORD__END__CANCELLED,
                  "rank %" PRIu32 " has ended without MPI_Finalize", task->rank);
}

static bool is_ready_to_report(const struct local_task *task)
{
    return !task->pid && !task->is_reported && !is_congested(task->launcher);
}

void watch_tasks(struct launcher *launcher, struct readiness *turn)
{
    for (struct local_task *task = launcher->tasks; task < launcher->tasks + launcher->task_count;
         task++) {
        bool is_owed_input = task->taken < launcher->input_taken + launcher->input.size;

        if (is_ready_to_report(task))
            report_end(task);
        if (!is_owed_input && launcher->input_has_ended && task->input >= 0)
            task->input = close_keeping_errno(task->input);
        when_ready(turn, is_owed_input ? task->input : -1, POLLOUT, give_input, task);
        ARRAY_EACH (output, task->output)
            when_ready(turn, is_congested(launcher) ? -1 : output->fd, POLLIN, take_output, output);
        if (task->pmi)
            pmi_watch(task, turn);
    }
}

void reap_tasks(struct launcher *launcher)
{
    struct rusage usage;
    int status;

    for (pid_t pid; (pid = wait4(-1, &status, WNOHANG, &usage)) > 0;) {
        for (struct local_task *task = launcher->tasks;
             task < launcher->tasks + launcher->task_count; task++) {
            if (task->pid != pid)
                continue;
            task->pid = 0;
            task->exit_status = exit_status_of(status);
            task->peak_bytes = MAX(task->peak_bytes, usage.ru_maxrss * KIB);
        }
    }
}

bool tasks_are_over(const struct launcher *launcher)
{
    for (size_t i = 0; i < launcher->task_count; i++)
        if (!launcher->tasks[i].is_reported)
            return false;
    return true;
}
