#include "cli/slurm/children.h"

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
static const struct brood *signalled;

bool brood_fork(struct brood *brood)
{
    size_t count = brood->count;
    int ends[2];
    pid_t pid;

    fflush(stdout);
    if (pipe2(ends, O_CLOEXEC) < 0 || (pid = fork()) < 0)
        fatal(EXIT_FAILURE, "cannot start a process: %m");
    if (pid == 0) {
        dup2(ends[0], STDIN_FILENO);
        for (size_t i = 0; i < brood->count; i++)
            close(brood->inputs[i]);
        close(ends[1]);
    } else {
        APPEND(brood->inputs, count, ends[1]);
        APPEND(brood->pids, brood->count, pid);
    }
    close(ends[0]);
    return pid == 0;
}

__attribute__((noreturn)) static void copy_input(const struct brood *brood, pid_t parent)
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
        for (size_t i = 0; i < brood->count; i++)
            is_heard |= write_all(brood->inputs[i], (struct bytes){buffer, (size_t)count});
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

void brood_tend(struct brood *brood, bool passes_signals)
{
    pid_t parent = getpid();

    ARRAY_EACH (each, passed)
        signal(*each, SIG_IGN);
    if (fork() == 0)
        copy_input(brood, parent);
    for (size_t i = 0; i < brood->count; i++)
        close(brood->inputs[i]);
    signalled = brood;
    ARRAY_EACH (each, passed)
        if (passes_signals)
            sigaction(*each, &(struct sigaction){.sa_handler = pass_on, .sa_flags = SA_RESTART},
                      NULL);
}

int brood_wait(struct brood *brood, bool kills_on_failure)
{
    int worst = 0, status;

    for (size_t left = brood->count; left > 0;) {
        pid_t pid = wait(&status);

        for (size_t i = 0; i < brood->count; i++) {
            if (brood->pids[i] != pid)
                continue;
            status = shell_status(exit_status_of(status));
            brood->pids[i] = 0;
            left--;
            if (status && !worst && kills_on_failure)
                pass_on(SIGTERM);
            worst = status > worst ? status : worst;
        }
    }
    signalled = NULL;
    free(brood->pids);
    free(brood->inputs);
    return worst;
}
