/* main.c - muster-step. Its shepherd starts it with all signals blocked. */
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/process.h"
#include "launcher/launcher.h"
#include "node/descendants.h"
#include "step/branches.h"
#include "step/handover.h"

enum {
    KILL_AGAIN_MS = 20, /* a process may fork while we go through the list */
    FIRST_SAMPLE_MS = 100,
};

static int signals;

/* A signal that the shepherd has sent to all of the job here has yet to reach the other nodes. */
static void take_signals(void *context)
{
    struct launcher *launcher = context;

    for (struct signalfd_siginfo signal; read(signals, &signal, sizeof signal) > 0;) {
        bool is_relayed = (int)signal.ssi_signo == RELAYED_SIGNAL;

        if (signal.ssi_signo == SIGCHLD)
            reap_tasks(launcher);
        else if (is_relayed && signal.ssi_int == JOB_IS_ENDING && launcher->root)
            root_announce_end_of_job(launcher->root);
        else if (is_relayed && signal.ssi_int == SIGKILL)
            stop_step(launcher, STEP_RECORD__END__CANCELLED, "%s", "");
        else if (is_relayed)
            take_from_above(launcher, &STEP_MESSAGE(SIGNAL, signal, signal.ssi_int));
        else if (launcher->root && signal.ssi_int == TO_ALL_DESCENDANTS &&
                 signal.ssi_signo != SIGCONT)
            send_down(launcher, &STEP_MESSAGE(SIGNAL, signal, signal.ssi_signo));
    }
}

static void hear_parent(void *context)
{
    struct launcher *launcher = context;

    launcher->has_parent &= read_some(STDIN_FILENO, &launcher->from_parent);
    step_messages_take(&launcher->from_parent, launcher->root ? take_order : take_from_above,
                       launcher);
}

static bool is_done(const struct launcher *launcher)
{
    return tasks_are_over(launcher) && branches_are_closed(launcher);
}

static void turn_once(struct launcher *launcher)
{
    struct readiness turn = {0};

    if (monotonic_ms() >= launcher->sample_ms)
        sample_use(launcher);
    if (launcher->kill_ms && monotonic_ms() >= launcher->kill_ms) {
        signal_descendants(SIGKILL);
        launcher->kill_ms = monotonic_ms() + KILL_AGAIN_MS;
    }
    launcher->has_parent &= write_some(STDOUT_FILENO, &launcher->to_parent);
    watch_tasks(launcher, &turn);
    if (launcher->pmix)
        pmix_watch(launcher->pmix, &turn);
    if (launcher->root)
        root_watch(launcher->root, &turn);
    for (size_t i = 0; i < launcher->branch_count; i++)
        launcher->branches[i].channel->is_paused = is_congested(launcher);
    channels_prepare(&launcher->channels, &turn);
    when_ready(&turn, signals, POLLIN, take_signals, launcher);
    when_ready(&turn, STDIN_FILENO, POLLIN, hear_parent, launcher);
    when_ready(&turn, launcher->to_parent.size ? STDOUT_FILENO : -1, POLLOUT, NULL, NULL);
    wake_by(&turn, is_done(launcher) ? monotonic_ms() : launcher->sample_ms);
    wake_by(&turn, launcher->kill_ms);
    take_turn(&turn);
    serve_branches(launcher);
}

/* What the tasks have left behind ends with the step, as in Slurm. */
static void finish(struct launcher *launcher)
{
    for (reap_tasks(launcher); has_descendants() && (!launcher->spec->is_pbs || !is_done(launcher));
         reap_tasks(launcher)) {
        signal_descendants(SIGKILL);
        poll(&(struct pollfd){signals, POLLIN}, 1, KILL_AGAIN_MS);
        take_signals(launcher);
    }
    launcher->sample_ms = 0;
    sample_use(launcher);
    if (launcher->root)
        root_finish(launcher->root);
    fcntl(STDOUT_FILENO, F_SETFL, 0);
    write_all(STDOUT_FILENO, text_bytes(&launcher->to_parent));
    channels_free(&launcher->channels);
}

static StepLaunch *read_launch(void)
{
    struct text packed = {0};
    struct error error;
    StepLaunch *launch =
        lseek(LAUNCH_FD, 0, SEEK_SET) == 0 && read_all(LAUNCH_FD, MAX_FRAME_BYTES, &packed, &error)
            ? WIRE_UNPACK(step_launch, text_bytes(&packed))
            : NULL;

    if (!launch || !launch->spec)
        die(2, "only a job's shepherd starts " LAUNCHER_NAME "; use srun");
    text_free(&packed);
    close(LAUNCH_FD);
    find_node_names(launch);
    return launch;
}

int main(void)
{
    static struct launcher launcher;
    const StepLaunch *launch = launcher.launch = read_launch();
    sigset_t all;

    fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK);
    fcntl(STDOUT_FILENO, F_SETFL, O_NONBLOCK);
    if (launch->spec->attaches)
        return attach_to_step(launch);
    sigfillset(&all);
    signals = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (!launch->spec->is_pbs)
        umask(launch->spec->umask);
    EACH_WORD (variable, bytes_of(launch->environment))
        putenv(lend(variable));
    launcher = (struct launcher){
        launch,
        launch->spec,
        launch->n_shares && same(launch->nodes[launch->shares[0]->node], launch->node)
            ? launch->shares[0]
            : NULL,
        ranks_of(launch, launch->spec->plane),
        .channels = channels_new(getenv("MUSTER_SOCKET") ? getenv("MUSTER_SOCKET") : ""),
        .has_parent = true,
        .use = STEP_USE__INIT,
        .started_ms = monotonic_ms(),
        .sample_ms = monotonic_ms() + FIRST_SAMPLE_MS};
    launcher.root = launch->is_root ? root_new(&launcher) : NULL;
    start_branches(&launcher);
    start_tasks(&launcher);
    serve_branches(&launcher);
    while (launcher.has_parent && !is_done(&launcher))
        turn_once(&launcher);
    finish(&launcher);
    return 0;
}
