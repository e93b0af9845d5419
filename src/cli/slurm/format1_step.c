/* format1_step.c - on one node, the tasks of an srun that does as format1_srun.h says. Its
 * variables say what they are. */
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/process.h"
#include "base/ulimits.h"
#include "cli/slurm/format1_children.h"
#include "cli/slurm/format1_pmi.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/variables.h"
#include "step/file_names.h"

enum {
    STREAMS = 2,
    MAX_LINE_BYTES = 64 << 10,
    CANNOT_RUN = 2, /* as in Slurm */
};

static const char *variable(const char *name)
{
    const char *value = getenv(name);

    return value ? value : "";
}

/* Passes on whole lines, so that those of different tasks do not mix. */
static bool relay(int fd, struct text *kept, int stream, int64_t rank)
{
    ssize_t count = read(fd, text_reserve(kept, MAX_LINE_BYTES), MAX_LINE_BYTES);
    int width = (int)strlen(show_integer(number_in("SLURM_STEP_NUM_TASKS", 1) - 1).text);
    bool is_labelled = getenv("SLURM_LABELIO");
    struct text lines = {0};
    size_t done = 0;

    text_grow(kept, count > 0 ? (size_t)count : 0);
    while (done < kept->size) {
        const char *line = kept->data + done, *end = memchr(line, '\n', kept->size - done);
        size_t length = end ? (size_t)(end - line) + 1 : kept->size - done;

        if (!end && count > 0 && length < MAX_LINE_BYTES)
            break;
        if (is_labelled)
            text_printf(&lines, "%*" PRId64 ": ", width, rank);
        text_add(&lines, line, length);
        done += length;
    }
    write_all(stream, text_bytes(&lines));
    text_drop_front(kept, done);
    text_free(&lines);
    return count > 0;
}

/* Puts a process between the task and its file. That inherits the step's own pipe, so that the step
 * lasts until all is written. */
static void label_stream(int stream, int64_t rank)
{
    struct text kept = {0};
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        fatal(CANNOT_RUN, "cannot make a pipe: %m");

    pid_t helper = fork();

    if (helper == 0 && fork() == 0) { /* lest the task have a child that it knows nothing of */
        close(ends[1]);
        while (relay(ends[0], &kept, stream, rank))
            ;
    }
    if (helper == 0)
        _exit(0);
    waitpid(helper, NULL, 0);
    dup2(ends[1], stream);
}

/* A number names the one task whose output srun gets. A file that several tasks share is not
 * emptied, since some may have written already. */
static void redirect(int stream, const char *pattern, int64_t rank)
{
    bool is_rank = !pattern[strspn(pattern, DIGITS)];

    if (same_ignoring_case(pattern, "all") || (is_rank && strtoll(pattern, NULL, 10) == rank))
        return;
    pattern = is_rank ? "none" : pattern;

    int step_pipe = dup(stream);
    char *path = step_file_path(pattern);
    bool empties = !getenv("SLURM_OPEN_APPEND") && !getenv("SLURM_RESTART_COUNT") &&
                   (strstr(pattern, "%t") || number_in("SLURM_STEP_NUM_TASKS", 1) == 1);
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (empties ? O_TRUNC : 0), 0666);

    if (fd < 0 || dup2(fd, stream) < 0)
        fatal(CANNOT_RUN, "cannot write %s: %m", path);
    if (getenv("SLURM_LABELIO"))
        label_stream(stream, rank);
    close(step_pipe);
    free(path);
}

/* A number names the one task that keeps srun's input. */
static void redirect_input(const char *pattern, int64_t rank)
{
    bool is_rank = !pattern[strspn(pattern, DIGITS)];
    char *path = step_file_path(is_rank ? "none" : pattern);
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        fatal(EXIT_FAILURE, "Could not open stdin file %s: %m", path);
    if (!is_rank || strtoll(pattern, NULL, 10) != rank)
        dup2(fd, STDIN_FILENO);
    free(path);
}

__attribute__((noreturn)) static void become_task(char **command, int64_t local)
{
    int64_t rank = number_in("SLURM_STEP_FIRST_TASK", 0) + local;

    set_number("SLURM_PROCID", rank);
    set_number("SLURM_LOCALID", local);
    set_number("SLURM_TASK_PID", getpid());
    if (getenv("SLURM_STEP_PMI"))
        join_funnel(rank);
    if (getenv("SLURM_STDINMODE"))
        redirect_input(variable("SLURM_STDINMODE"), rank);
    if (getenv("SLURM_STDOUTMODE")) {
        redirect(STDOUT_FILENO, variable("SLURM_STDOUTMODE"), rank);
        dup2(STDOUT_FILENO, STDERR_FILENO);
    }
    if (getenv("SLURM_STDERRMODE"))
        redirect(STDERR_FILENO, variable("SLURM_STDERRMODE"), rank);
    execvp(*command, command);
    fatal(CANNOT_RUN, "execve(): %s: %m", *command);
}

__attribute__((noreturn)) static void relay_all(struct pollfd *sources, size_t count)
{
    struct text *kept = NEW_ARRAY(struct text, count);

    for (size_t open = count; open > 0 && poll(sources, count, -1) > 0;) {
        for (size_t i = 0; i < count; i++) {
            if (sources[i].revents &&
                !relay(sources[i].fd, &kept[i], STDOUT_FILENO + (int)(i % STREAMS),
                       number_in("SLURM_STEP_FIRST_TASK", 0) + (int64_t)(i / STREAMS))) {
                sources[i].fd = -1;
                open--;
            }
        }
    }
    _exit(0);
}

void set_node_variables(bool is_step)
{
    struct words variables = {0};

    add_node_variables(
        &variables, &(struct job_on_node){job_variable("PBS_JOBID"), job_variable("PBS_QUEUE"),
                                          job_variable("MUSTER_NODE"), number_in("PBS_NUM_PPN", 1),
                                          number_in("MUSTER_ATTEMPT", 1),
                                          variable("CUDA_VISIBLE_DEVICES"), is_step});
    set_variables(&variables);
}

static void tell_of_failure(size_t local, int exit_status)
{
    char *how = exit_status < BY_SIGNAL ? format_string("Exited with exit code %d", exit_status)
                                        : copy_string(strsignal(exit_status - BY_SIGNAL));

    dprintf(STDERR_FILENO, "srun: error: %s: task %" PRId64 ": %s\n", variable("SLURMD_NODENAME"),
            number_in("SLURM_STEP_FIRST_TASK", 0) + (int64_t)local, how);
    free(how);
    if (getenv("SLURM_KILL_BAD_EXIT"))
        kill(0, SIGTERM); /* the tasks' children too, which would keep the output open */
}

int run_step(char **argv)
{
    size_t count = (size_t)number_in("SLURM_STEP_NODE_TASKS", 1);
    bool is_direct = getenv("SLURM_UNBUFFEREDIO");
    struct children tasks = {0};
    struct text ranks = {0};

    text_add_numbered(&ranks, ",", (uint64_t)number_in("SLURM_STEP_FIRST_TASK", 0), count, "");
    setenv("SLURM_GTIDS", ranks.data + 1, true);
    text_free(&ranks);
    set_node_variables(true);
    ulimits_set(variable("SLURM_STEP_ULIMITS"));
    if (chdir(variable("SLURM_WORKING_DIR")) < 0)
        complain("error: cannot enter %s (%m), so the task starts in the job's directory",
                 variable("SLURM_WORKING_DIR"));
    if (count == 1 && is_direct)
        become_task(argv, 0);

    struct pollfd *sources = NEW_ARRAY(struct pollfd, STREAMS * count);

    for (size_t i = 0; i < count; i++) {
        int ends[STREAMS][2];

        if (pipe2(ends[0], O_CLOEXEC) < 0 || pipe2(ends[1], O_CLOEXEC) < 0)
            fatal(CANNOT_RUN, "cannot make a pipe: %m");
        if (children_fork(&tasks)) {
            for (int j = 0; j < STREAMS && !is_direct; j++)
                dup2(ends[j][1], STDOUT_FILENO + j);
            become_task(argv, (int64_t)i);
        }
        for (size_t j = 0; j < STREAMS; j++) {
            sources[STREAMS * i + j] = (struct pollfd){ends[j][0], POLLIN};
            close(ends[j][1]);
        }
    }
    children_forward_input(&tasks, false);

    pid_t relayer = fork();

    if (relayer == 0)
        relay_all(sources, STREAMS * count);
    free(sources);

    int status = children_wait(&tasks, getenv("SLURM_KILL_BAD_EXIT"), tell_of_failure);

    waitpid(relayer, NULL, 0);
    return status;
}
