#include "agent/shepherd.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/family.h"
#include "agent/folder.h"
#include "agent/job.h"
#include "base/alloc.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/units.h"

#define NO_TIME INT64_MAX

enum {
    KILL_AGAIN_MS = 20, /* a process may fork while we go through the list */
    LONGEST_SLEEP_MS = 3600 * 1000,
    RETRY_MS = 1000,
    SAMPLE_MS = 500,
};

struct shepherd {
    const Launch *launch;
    Ending *ending;
    int signals;
    pid_t job; /* its first process, or 0 once that has ended */
    int64_t started_ms;
    int64_t suspended_ms; /* since when, or 0 */
    int64_t sample_ms;    /* when its CPU time is next looked at */
    int64_t kill_ms;      /* when SIGKILL is next due */
};

static bool is_ending(const struct shepherd *shepherd)
{
    return shepherd->kill_ms != NO_TIME;
}

/* The job's clocks stand still while it is suspended. */
static void set_suspended(struct shepherd *shepherd, bool suspended)
{
    int64_t now_ms = monotonic_ms();

    if (suspended && !shepherd->suspended_ms) {
        shepherd->suspended_ms = now_ms;
        stop_descendants();
    } else if (!suspended && shepherd->suspended_ms) {
        shepherd->started_ms += now_ms - shepherd->suspended_ms;
        shepherd->suspended_ms = 0;
        signal_descendants(SIGCONT);
    }
}

static int64_t walltime_over_ms(const struct shepherd *shepherd)
{
    int64_t walltime_s = shepherd->launch->job->walltime_s;

    return walltime_s && !shepherd->suspended_ms ? shepherd->started_ms + 1000 * walltime_s
                                                 : NO_TIME;
}

static void terminate(struct shepherd *shepherd)
{
    signal_descendants(SIGTERM);
    set_suspended(shepherd, false);
    signal_descendants(SIGCONT);
    shepherd->kill_ms = monotonic_ms() + 1000 * shepherd->launch->kill_delay_s;
}

static void blame(struct shepherd *shepherd, Ending__Cause cause, const char *reason)
{
    shepherd->ending->cause = cause;
    wire_set(&shepherd->ending->reason, reason);
}

static void obey(struct shepherd *shepherd, enum order order)
{
    if (order == ORDER_KILL) {
        if (!is_ending(shepherd))
            blame(shepherd, ENDING__CAUSE__LOST, "its node was shut down");
        shepherd->kill_ms = 0;
    } else if (order == ORDER_STOP && !is_ending(shepherd)) {
        shepherd->ending->stopped = true;
        terminate(shepherd);
    } else if (!is_ending(shepherd)) {
        set_suspended(shepherd, order == ORDER_SUSPEND);
    }
}

static void enforce_cput(struct shepherd *shepherd)
{
    int64_t used_ms = descendants_cput_ms();
    struct error reason;

    shepherd->sample_ms = monotonic_ms() + SAMPLE_MS;
    if (used_ms <= 1000 * shepherd->launch->job->cput_s)
        return;
    error_set(&reason, "cput %" PRId64 " exceeded limit %" PRId64, (used_ms + 999) / 1000,
              shepherd->launch->job->cput_s);
    blame(shepherd, ENDING__CAUSE__CPUT, reason.text);
    terminate(shepherd);
}

static void enforce_walltime(struct shepherd *shepherd)
{
    struct error reason;

    error_set(&reason, "walltime %" PRId64 " exceeded limit %" PRId64,
              (monotonic_ms() - shepherd->started_ms + 999) / 1000,
              shepherd->launch->job->walltime_s);
    blame(shepherd, ENDING__CAUSE__WALLTIME, reason.text);
    terminate(shepherd);
}

/* Returns false once no process is left. Orphans come to us, so none can be missed. */
static bool reap(struct shepherd *shepherd)
{
    int status;
    pid_t pid;

    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
        if (pid != shepherd->job)
            continue;
        shepherd->job = 0;
        shepherd->ending->exit_status =
            WIFEXITED(status) ? WEXITSTATUS(status) : 256 + WTERMSIG(status);
        if (!is_ending(shepherd))
            shepherd->kill_ms = 0;
    }
    return pid == 0;
}

static void wait_for_news(struct shepherd *shepherd)
{
    struct pollfd sources[] = {{STDIN_FILENO, POLLIN}, {shepherd->signals, POLLIN}};
    int64_t wait_ms = (is_ending(shepherd) ? shepherd->kill_ms
                                           : MIN(walltime_over_ms(shepherd), shepherd->sample_ms)) -
                      monotonic_ms();
    struct signalfd_siginfo signal;
    uint8_t order;

    poll(sources, COUNT(sources), (int)MIN(MAX(wait_ms, 0), LONGEST_SLEEP_MS));
    if (sources[0].revents && read(STDIN_FILENO, &order, 1) == 1)
        obey(shepherd, order);
    if (sources[1].revents && read(shepherd->signals, &signal, sizeof signal) > 0 &&
        signal.ssi_signo == SIGTERM)
        obey(shepherd, ORDER_KILL);
}

static void mind(struct shepherd *shepherd)
{
    while (reap(shepherd)) {
        if (!is_ending(shepherd) && monotonic_ms() >= walltime_over_ms(shepherd))
            enforce_walltime(shepherd);
        if (!is_ending(shepherd) && monotonic_ms() >= shepherd->sample_ms)
            enforce_cput(shepherd);
        if (monotonic_ms() >= shepherd->kill_ms) {
            signal_descendants(SIGKILL);
            shepherd->kill_ms = monotonic_ms() + KILL_AGAIN_MS;
        }
        wait_for_news(shepherd);
    }
}

static void measure(const struct shepherd *shepherd)
{
    struct rusage usage;

    getrusage(RUSAGE_CHILDREN, &usage);
    shepherd->ending->walltime_ms = monotonic_ms() - shepherd->started_ms;
    shepherd->ending->cput_ms = descendants_cput_ms();
    shepherd->ending->mem_bytes = usage.ru_maxrss * KIB;
}

static int catch_signals(void)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    sigaddset(&set, SIGTERM);
    sigprocmask(SIG_BLOCK, &set, NULL);
    return signalfd(-1, &set, SFD_CLOEXEC);
}

static Ending *run(const Launch *launch, const char *scratch)
{
    struct shepherd shepherd = {launch, WIRE_NEW(ending), catch_signals(),
                                .started_ms = monotonic_ms(), .kill_ms = NO_TIME};
    struct error error = {""};
    int complaints[2];

    shepherd.sample_ms = launch->job->cput_s ? 0 : NO_TIME;
    if (shepherd.signals < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 ||
        pipe2(complaints, O_CLOEXEC | O_NONBLOCK) < 0 || (shepherd.job = fork()) < 0) {
        error_set(&error, "its node could not start a process: %m");
        blame(&shepherd, ENDING__CAUSE__LOST, error.text);
        return shepherd.ending;
    }
    if (shepherd.job == 0) {
        become_job(launch, scratch, &error);
        write_all(complaints[1], (struct bytes){(const uint8_t *)error.text, strlen(error.text)});
        _exit(EXIT_FAILURE);
    }
    mind(&shepherd);
    set_suspended(&shepherd, false);
    measure(&shepherd);
    if (read(complaints[0], error.text, sizeof error.text - 1) > 0)
        blame(&shepherd, ENDING__CAUSE__UNSTARTED, error.text);
    return shepherd.ending;
}

/* In a child, because only the user may touch the user's files. */
static void clear_up(const Launch *launch, const char *scratch, const Ending *ending)
{
    pid_t child = fork();
    int status;

    if (child == 0) {
        clear_up_job(launch, scratch, ending);
        _exit(0);
    }
    /* The user could stop it, and so keep the node. */
    if (child > 0 && waitpid(child, &status, WUNTRACED) > 0 && WIFSTOPPED(status))
        kill(child, SIGKILL);
}

int shepherd_main(const char *folder)
{
    struct path started = path_in(folder, STARTED_FILE);
    Launch *launch = read_launch(folder);
    struct text scratch = {0};
    struct error error;
    Ending *ending;

    prctl(PR_SET_NAME, SHEPHERD_NAME);
    if (!launch)
        die(EXIT_FAILURE, "%s holds no launch", folder);

    if (file_exists(started.text)) {
        if (read_file(started.text, sizeof(struct path), &scratch, &error))
            kill_strays(job_marker(scratch.data).text);
        ending = lost_ending("its shepherd died");
    } else {
        uint64_t secret;

        arc4random_buf(&secret, sizeof secret);
        text_printf(&scratch, "/tmp/muster.%" PRIu64 ".%016" PRIx64, launch->job->id, secret);
        ending = write_file(started.text, 0600, text_bytes(&scratch), &error)
                     ? run(launch, scratch.data)
                     : lost_ending(error.text);
    }
    clear_up(launch, text_string(&scratch), ending);

    /* A full disk must not cost a job its exit status. */
    while (!write_ending(folder, ending, &error) && file_exists(started.text))
        sleep_ms(RETRY_MS);
    wire_free(ending);
    wire_free(launch);
    text_free(&scratch);
    return 0;
}
