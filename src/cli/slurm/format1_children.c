#include "cli/slurm/format1_children.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/process.h"
#include "cli/slurm/slurm.h"

static const int passed[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
static const struct children *signalled;

bool children_fork(struct children *children)
{
    size_t count = children->count;
    int ends[2];
    pid_t pid;

    fflush(stdout);
    if (pipe2(ends, O_CLOEXEC) < 0 || (pid = fork()) < 0)
        fatal(EXIT_FAILURE, "cannot start a process: %m");
    if (pid == 0) {
        dup2(ends[0], STDIN_FILENO);
        for (size_t i = 0; i < children->count; i++)
            close(children->inputs[i]);
        close(ends[1]);
    } else {
        APPEND(children->inputs, count, ends[1]);
        APPEND(children->pids, children->count, pid);
    }
    close(ends[0]);
    return pid == 0;
}

__attribute__((noreturn)) static void copy_input(const struct children *children, pid_t parent)
{
    static uint8_t buffer[64 << 10];
    bool is_heard = true;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGTTIN, SIG_IGN); /* in the background, a terminal's input just ends */
    close_range(STDOUT_FILENO, STDERR_FILENO, 0);
    for (ssize_t count; is_heard && getppid() == parent &&
                        (count = read(STDIN_FILENO, buffer, sizeof buffer)) > 0;) {
        is_heard = false;
        for (size_t i = 0; i < children->count; i++)
            is_heard |= write_all(children->inputs[i], (struct bytes){buffer, (size_t)count});
    }
    _exit(0);
}

static void pass_on(int signal)
{
    int saved = errno;

    for (size_t i = 0; signalled && i < signalled->count; i++)
        if (signalled->pids[i])
            kill(signalled->pids[i], signal);
    errno = saved;
}

void children_forward_input(struct children *children, bool passes_signals)
{
    pid_t parent = getpid();

    ARRAY_EACH (each, passed)
        signal(*each, SIG_IGN);
    if (fork() == 0)
        copy_input(children, parent);
    for (size_t i = 0; i < children->count; i++)
        close(children->inputs[i]);
    signalled = children;
    ARRAY_EACH (each, passed)
        if (passes_signals)
            sigaction(*each, &(struct sigaction){.sa_handler = pass_on, .sa_flags = SA_RESTART},
                      NULL);
}

int children_wait(struct children *children, bool kills_on_failure,
                  void (*failed)(size_t child, int exit_status))
{
    int worst = 0, status;

    for (size_t left = children->count; left > 0;) {
        pid_t pid = wait(&status);

        for (size_t i = 0; i < children->count; i++) {
            if (children->pids[i] != pid)
                continue;
            if (status && failed)
                failed(i, exit_status_of(status));
            status = shell_status(exit_status_of(status));
            children->pids[i] = 0;
            left--;
            if (status && !worst && kills_on_failure)
                pass_on(SIGTERM);
            worst = status > worst ? status : worst;
        }
    }
    signalled = NULL;
    free(children->pids);
    free(children->inputs);
    return worst;
}
