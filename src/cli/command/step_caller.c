#include "cli/command/step_caller.h"

#include <fcntl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/log.h"
#include "cli/command/command.h"

/* A child that kills the step once the pipe closes. A byte on that calls it off. */
static int start_guard(const TaskCall *start)
{
    int ends[2];
    pid_t pid;

    if (pipe2(ends, O_CLOEXEC) < 0 || (pid = fork()) < 0)
        die(EXIT_FAILURE, "cannot start a process: %m");
    if (pid > 0)
        return close(ends[0]), ends[1];
    setsid();
    dup2(ends[0], STDIN_FILENO);
    close_range(STDOUT_FILENO, ~0U, 0);
    if (read(STDIN_FILENO, &(char){0}, 1) == 0)
        muster_task_signal(must(muster_open(NULL)),
                           &(struct muster_task){start->job, NULL, start->task}, SIGKILL);
    _exit(0);
}

static int catch_signals(sigset_t *before)
{
    static const int caught[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH};
    sigset_t set;

    sigemptyset(&set);
    ARRAY_EACH (each, caught)
        sigaddset(&set, *each);
    sigprocmask(SIG_BLOCK, &set, before);
    signal(SIGTTIN, SIG_IGN); /* in the background, a terminal's input just ends */
    return signalfd(-1, &set, SFD_CLOEXEC);
}

void step_caller_start(struct step_caller *caller, const char *job, StepSpec *spec)
{
    const char *socket = getenv("MUSTER_SOCKET");
    TaskCall start = TASK_CALL__INIT;

    spec->submit_pid = getpid();
    start.job = lend(job);
    start.task = new_task_id();
    start.step = spec;
    caller->signals = catch_signals(&caller->mask_before);
    caller->channels = channels_new(socket && *socket ? socket : MUSTER_DEFAULT_SOCKET);
    caller->root = channel_open(&caller->channels, &start);
    caller->guard = start_guard(&start);
}

void step_caller_end(struct step_caller *caller)
{
    if (caller->root->is_over)
        write_all(caller->guard, (struct bytes){(const uint8_t *)"", 1});
    if (caller->root->is_over && !caller->root->is_heard)
        sigprocmask(SIG_SETMASK, &caller->mask_before, NULL);
    close(caller->guard);
    close(caller->signals);
    channels_free(&caller->channels);
}
