#include "cli/command/remote_task.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/log.h"
#include "cli/command/command.h"

/* What flows towards the task has a thread and a handle of its own, since the other waits for
 * output. */
struct feeder {
    struct muster *muster;
    struct muster_task task;
    int input; /* -1 for none */
    int signals;
};

static struct winsize terminal_size(void)
{
    struct winsize size = {24, 80};

    ioctl(STDIN_FILENO, TIOCGWINSZ, &size);
    return size;
}

static void pass_signal(const struct feeder *feeder)
{
    struct signalfd_siginfo signal;

    if (read(feeder->signals, &signal, sizeof signal) <= 0)
        return;
    if (signal.ssi_signo == SIGWINCH)
        muster_task_resize(feeder->muster, &feeder->task, terminal_size().ws_row,
                           terminal_size().ws_col);
    else
        muster_task_signal(feeder->muster, &feeder->task,
                           isatty(feeder->input) ? SIGHUP : (int)signal.ssi_signo);
}

static void *feed(void *context)
{
    struct feeder *feeder = context;
    struct pollfd sources[] = {{feeder->input, POLLIN}, {feeder->signals, POLLIN}};
    static char buffer[64 << 10];

    while (poll(sources, COUNT(sources), -1) > 0) {
        if (sources[1].revents)
            pass_signal(feeder);
        if (!sources[0].revents)
            continue;

        ssize_t count = read(feeder->input, buffer, sizeof buffer);

        if (muster_task_write(feeder->muster, &feeder->task, buffer,
                              count > 0 ? (size_t)count : 0) != MUSTER_OK ||
            count <= 0)
            sources[0].fd = -1;
    }
    return NULL;
}

/* It lasts until the program ends. */
static void start_feeder(const struct muster_task *task, bool with_input)
{
    static const int passed[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH};
    static struct feeder feeder;
    pthread_t thread;
    sigset_t signals;

    sigemptyset(&signals);
    ARRAY_EACH (signal, passed)
        sigaddset(&signals, *signal);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    feeder = (struct feeder){must(muster_open(NULL)), *task, with_input ? STDIN_FILENO : -1,
                             signalfd(-1, &signals, SFD_CLOEXEC)};
    be_patient(feeder.muster);
    if (pthread_create(&thread, NULL, feed, &feeder) != 0)
        die(EXIT_FAILURE, "cannot start a thread");
}

static void print(void *unused, int stream, const void *data, size_t size)
{
    (void)unused;
    write_all(stream, (struct bytes){data, size});
}

enum muster_status run_remote(struct muster *muster, struct muster_task *task,
                              struct muster_task_program program, bool with_input)
{
    program.rows = terminal_size().ws_row;
    program.columns = terminal_size().ws_col;
    be_patient(muster);

    enum muster_status status = muster_task_start(muster, task, &program);

    if (status == MUSTER_OK && !with_input)
        status = muster_task_write(muster, task, NULL, 0);
    if (status == MUSTER_OK)
        start_feeder(task, with_input);
    while (status == MUSTER_OK && !task->ended)
        status = muster_task_read(muster, task, print, NULL);
    return status;
}

enum muster_status run_in_terminal(struct muster *muster, struct muster_task *task,
                                   struct muster_task_program program)
{
    struct termios before, raw;

    program.terminal = tcgetattr(STDIN_FILENO, &before) == 0;
    raw = before;
    cfmakeraw(&raw);
    if (program.terminal)
        tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);

    enum muster_status status = run_remote(muster, task, program, true);

    if (program.terminal)
        tcsetattr(STDIN_FILENO, TCSADRAIN, &before);
    return status;
}
