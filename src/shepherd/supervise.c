#include "shepherd/supervise.h"

#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/process.h"
#include "node/descendants.h"
#include "node/spool_record.h"
#include "shepherd/job.h"
#include "shepherd/scratch.h"
#include "wire/signal_target.h"

enum {
    KILL_AGAIN_MS = 20,    /* a process may fork while we go through the list */
    FIRST_SAMPLE_MS = 100, /* they grow further apart as the job grows older */
    LAST_SAMPLE_MS = 1000,
    FIRST_USE_MS = 400,          /* the agent asks for it no sooner */
    OTHER_NODES_GRACE_MS = 5000, /* so that the first node is the one that calls time */
    ATTACH_MS = 120000,          /* for an interactive job's qsub to come */
    ORPHAN_MS = 900000,          /* and to be silent */
    LAST_OUTPUT_MS = 10000,      /* and to fetch the last of its output */
    LAST_WORDS_MS = 2000,        /* the same for an srun */
    PROMPT_FAILURE_MS =
        10000, /* a job that fails to start any later may have used its other nodes */
    MAX_AWAKENINGS = 3,
    STAGE_OUT_MS = 600000, /* that staging out may go on past the walltime, or a stop */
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
        confinement_freeze(&shepherd->confinement, true);
    } else if (!suspended && shepherd->suspended_ms) {
        shepherd->started_ms += now_ms - shepherd->suspended_ms;
        shepherd->suspended_ms = 0;
        confinement_freeze(&shepherd->confinement, false);
        signal_descendants(SIGCONT);
    }
}

static int64_t walltime_over_ms(const struct shepherd *shepherd)
{
    if (shepherd->staged_by_ms)
        return shepherd->staged_by_ms;
    if (!shepherd->terms->walltime_s || shepherd->suspended_ms)
        return NO_TIME;
    return shepherd->started_ms + 1000 * shepherd->terms->walltime_s +
           (shepherd->context.is_first ? 0 : OTHER_NODES_GRACE_MS);
}

static int64_t warning_due_ms(const struct shepherd *shepherd)
{
    const LaunchedJob *job = shepherd->launch->job;
    int64_t over_ms = walltime_over_ms(shepherd);

    if (!job->warning_signal || !shepherd->job || shepherd->is_warned ||
        (job->warns_steps ? !shepherd->launch->crew : job->interactive) || over_ms == NO_TIME)
        return NO_TIME;
    return MAX(over_ms - 1000 * job->warning_lead_s, shepherd->started_ms + 1000);
}

static enum audience audience_of(const struct shepherd *shepherd, int64_t grace_ms)
{
    if (!shepherd->context.is_first)
        return shepherd->ending->stopped ? STEPS_TOO : ONLY_THE_TERMINAL;
    if (!shepherd->launch->job->interactive)
        return ALL_THAT_HAVE_BEGUN;
    return grace_ms > 0 ? STEPS_TOO : ONLY_THE_TERMINAL;
}

/* An interactive shell ignores SIGTERM, and takes SIGHUP. */
static void terminate(struct shepherd *shepherd, int64_t grace_ms)
{
    if (grace_ms > 0) {
        tasks_announce_end(shepherd->tasks);
        signal_descendants(SIGTERM);
    }
    if (shepherd->launch->job->interactive && shepherd->job)
        kill(shepherd->job, SIGHUP);
    set_suspended(shepherd, false);
    signal_descendants(SIGCONT);
    tasks_wind_up(shepherd->tasks, audience_of(shepherd, grace_ms),
                  shepherd->ending->cause == ENDING__CAUSE__MEMORY ? STEP_RECORD__END__OUT_OF_MEMORY
                                                                   : STEP_RECORD__END__CANCELLED);
    shepherd->kill_ms = monotonic_ms() + grace_ms;
}

static void blame(struct shepherd *shepherd, Ending__Cause cause, const char *reason)
{
    shepherd->ending->cause = cause;
    wire_set(&shepherd->ending->reason, reason);
}

void blame_node(struct shepherd *shepherd, Suspicion suspicion, const char *reason)
{
    blame(shepherd,
          suspicion == SUSPICION__NODE_FAILED ? ENDING__CAUSE__LOST : ENDING__CAUSE__UNSTARTED,
          reason);
    shepherd->verdict->suspicion = suspicion;
}

bool may_have_worked(const struct shepherd *shepherd)
{
    return tasks_have_run(shepherd->tasks) ||
           (shepherd->launch->job->n_shares > 1 &&
            monotonic_ms() - shepherd->started_ms > PROMPT_FAILURE_MS);
}

static void cut_short(struct shepherd *shepherd, Ending__Cause cause, const char *what,
                      struct shown used, struct shown limit)
{
    struct error reason;

    error_set(&reason, "%s %s exceeded limit %s", what, used.text, limit.text);
    blame(shepherd, cause, reason.text);
    terminate(shepherd, cause == ENDING__CAUSE__MEMORY ? 0 : 1000 * shepherd->launch->kill_delay_s);
}

static void deliver(const struct shepherd *shepherd, int64_t target, int signal)
{
    if (target == TO_WHOLE_JOB)
        signal_descendants(signal);
    else if (target != TO_SCRIPT)
        tasks_signal(shepherd->tasks, target, signal);
    else if (shepherd->job && !shepherd->launch->job->interactive)
        kill(shepherd->job, signal);
}

static void review_terms(struct shepherd *shepherd)
{
    Terms *terms = read_terms(shepherd->spool_record);

    if (!terms)
        return;
    for (size_t i = 0; i < terms->n_signals; i++)
        if (terms->signals_sent - (int64_t)(terms->n_signals - i) >=
                shepherd->terms->signals_sent &&
            !(terms->suspended && terms->signals[i] == SIGCONT))
            deliver(shepherd, i < terms->n_signal_targets ? terms->signal_targets[i] : TO_WHOLE_JOB,
                    (int)terms->signals[i]);
    wire_free(shepherd->terms);
    shepherd->context.terms = shepherd->terms = terms;
    confinement_set_cpus(&shepherd->confinement, terms);
    if (!is_ending(shepherd))
        set_suspended(shepherd, terms->suspended);
}

static void obey(struct shepherd *shepherd, enum order order)
{
    if (order == ORDER_REVIEW) {
        review_terms(shepherd);
    } else if (order == ORDER_KILL) {
        if (!is_ending(shepherd))
            blame(shepherd, ENDING__CAUSE__LOST, "its node was shut down");
        terminate(shepherd, 0);
    } else if (order == ORDER_STOP && shepherd->staged_by_ms) {
        shepherd->staged_by_ms = MIN(shepherd->staged_by_ms, monotonic_ms() + STAGE_OUT_MS);
    } else if (order == ORDER_STOP && !is_ending(shepherd)) {
        shepherd->ending->stopped = true;
        terminate(shepherd, 1000 * shepherd->launch->kill_delay_s);
    }
}

static void enforce_memory(struct shepherd *shepherd)
{
    const struct confinement *confinement = &shepherd->confinement;
    enum memory_verdict verdict = confinement_check(&shepherd->confinement);

    if (verdict == WITHIN_MEMORY || is_ending(shepherd))
        return;
    if (verdict == PAST_ITS_LIMIT) {
        cut_short(shepherd, ENDING__CAUSE__MEMORY, "mem", show_size(confinement->use.mem_bytes),
                  show_size(confinement->mem_limit_bytes));
        return;
    }
    if (confinement->mem_limit_bytes)
        blame(shepherd, ENDING__CAUSE__LOST,
              "its node ran out of memory, though the job was within its own");
    else
        blame(shepherd, ENDING__CAUSE__MEMORY,
              "its node ran out of memory, and the job had asked for none; ask for mem");
    terminate(shepherd, 0);
}

/* With no freezer, an owner can continue the job from elsewhere, or by a timer. */
static void enforce_suspension(struct shepherd *shepherd)
{
    if (!shepherd->suspended_ms || shepherd->confinement.is_frozen || !any_descendant_is_awake())
        return;
    stop_descendants();
    if (++shepherd->awakenings < MAX_AWAKENINGS)
        return;
    blame(shepherd, ENDING__CAUSE__CPUT, "it kept running while it was suspended");
    terminate(shepherd, 0);
}

static void sample(struct shepherd *shepherd)
{
    const Use *use = &shepherd->confinement.use;
    int64_t limit_ms = shepherd->terms->cput_ms;
    int64_t now_ms = monotonic_ms();
    struct error unused;

    hold_scratch(&shepherd->context, &shepherd->scratch_lock);
    enforce_suspension(shepherd);
    enforce_memory(shepherd);
    if (limit_ms && use->cput_ms > limit_ms && !is_ending(shepherd) && !shepherd->staged_by_ms)
        cut_short(shepherd, ENDING__CAUSE__CPUT, "cput",
                  show_integer(shepherd->terms->cput_s + (use->cput_ms - limit_ms + 999) / 1000),
                  show_integer(shepherd->terms->cput_s));
    if (now_ms - shepherd->started_ms >= FIRST_USE_MS)
        write_use(shepherd->spool_record, use, &unused);
    shepherd->sample_ms =
        now_ms + MIN(MAX((now_ms - shepherd->started_ms) / 8, FIRST_SAMPLE_MS), LAST_SAMPLE_MS);
}

/* Returns false if no process is left. Orphans come to us, so none can be missed. */
static bool reap(struct shepherd *shepherd)
{
    struct rusage usage;
    int status;
    pid_t pid;

    while ((pid = wait4(-1, &status, WNOHANG, &usage)) > 0) {
        int64_t exit_status = exit_status_of(status);

        shepherd->peak_bytes = MAX(shepherd->peak_bytes, usage.ru_maxrss * KIB);
        if (exit_status == BY_SIGNAL + SIGKILL && *shepherd->confinement.cgroup.text)
            enforce_memory(shepherd);
        tasks_note_exit(shepherd->tasks, pid, exit_status);
        if (pid != shepherd->job)
            continue;
        shepherd->job = 0;
        shepherd->ending->exit_status = exit_status;
        if (!is_ending(shepherd))
            terminate(shepherd, 0);
    }
    return pid == 0;
}

static void follow_terminal(struct shepherd *shepherd)
{
    struct interactive_task terminal = tasks_interactive(shepherd->tasks);
    int64_t now_ms = monotonic_ms();

    if (terminal.pid && !shepherd->confinement.use.pid)
        shepherd->confinement.use.pid = shepherd->job = terminal.pid;
    if (is_ending(shepherd) ||
        now_ms < (terminal.pid ? terminal.heard_ms + ORPHAN_MS : shepherd->started_ms + ATTACH_MS))
        return;
    blame(shepherd, may_have_worked(shepherd) ? ENDING__CAUSE__LOST : ENDING__CAUSE__UNSTARTED,
          "its qsub -I has gone");
    terminate(shepherd, 1000 * shepherd->launch->kill_delay_s);
}

/* As one that waits for a file system that hangs. The job ends without it. */
static bool is_stuck(struct shepherd *shepherd)
{
    int64_t patience_s = shepherd->launch->unkillable_s;

    if (!patience_s || !shepherd->first_kill_ms ||
        monotonic_ms() - shepherd->first_kill_ms < 1000 * patience_s)
        return false;
    shepherd->verdict->suspicion = SUSPICION__PROCESS_STUCK;
    shepherd->emptied_ms = shepherd->first_kill_ms;
    if (shepherd->job)
        shepherd->ending->exit_status = BY_SIGNAL + SIGKILL;
    return true;
}

static bool is_over(struct shepherd *shepherd)
{
    struct interactive_task terminal = tasks_interactive(shepherd->tasks);

    if (reap(shepherd))
        return is_stuck(shepherd);
    if (!is_ending(shepherd))
        return false;
    if (!shepherd->emptied_ms)
        shepherd->emptied_ms = monotonic_ms();
    if (tasks_owe_last_words(shepherd->tasks) &&
        monotonic_ms() - shepherd->emptied_ms < LAST_WORDS_MS)
        return false;
    return !terminal.pid || terminal.is_settled || shepherd->ending->cause == ENDING__CAUSE__LOST ||
           monotonic_ms() - shepherd->emptied_ms >= LAST_OUTPUT_MS;
}

static void wait_for_news(struct shepherd *shepherd)
{
    struct pollfd sources[] = {{STDIN_FILENO, POLLIN}, {shepherd->signals, POLLIN}};
    int64_t due_ms = is_ending(shepherd)
                         ? shepherd->kill_ms
                         : MIN(walltime_over_ms(shepherd), warning_due_ms(shepherd));
    struct signalfd_siginfo signal;
    uint8_t order;

    tasks_poll(shepherd->tasks, sources, COUNT(sources),
               MIN(due_ms, shepherd->sample_ms) - monotonic_ms());
    if (shepherd->context.is_first && shepherd->launch->job->interactive)
        follow_terminal(shepherd);
    if (sources[0].revents && read(STDIN_FILENO, &order, 1) == 1)
        obey(shepherd, order);
    if (sources[1].revents && read(shepherd->signals, &signal, sizeof signal) > 0 &&
        signal.ssi_signo == SIGTERM)
        obey(shepherd, ORDER_KILL);
}

static void mind(struct shepherd *shepherd)
{
    shepherd->sample_ms = shepherd->started_ms + FIRST_SAMPLE_MS;
    set_suspended(shepherd, shepherd->terms->suspended);
    while (!is_over(shepherd)) {
        if (!is_ending(shepherd) && monotonic_ms() >= walltime_over_ms(shepherd))
            cut_short(shepherd, ENDING__CAUSE__WALLTIME, "walltime",
                      show_integer((monotonic_ms() - shepherd->started_ms + 999) / 1000),
                      show_integer(shepherd->terms->walltime_s));
        if (!is_ending(shepherd) && monotonic_ms() >= warning_due_ms(shepherd)) {
            deliver(shepherd, shepherd->launch->job->warns_steps ? TO_STEPS : TO_SCRIPT,
                    (int)shepherd->launch->job->warning_signal);
            shepherd->is_warned = true;
        }
        if (monotonic_ms() >= shepherd->sample_ms)
            sample(shepherd);
        if (monotonic_ms() >= shepherd->kill_ms) {
            signal_descendants(SIGKILL);
            shepherd->first_kill_ms =
                shepherd->first_kill_ms ? shepherd->first_kill_ms : monotonic_ms();
            shepherd->kill_ms = monotonic_ms() + KILL_AGAIN_MS;
        }
        wait_for_news(shepherd);
    }
}

/* A short job's peak can fall between the samples, but not past the kernel. */
static void measure(struct shepherd *shepherd)
{
    const Use *use = &shepherd->confinement.use;

    confinement_check(&shepherd->confinement);
    shepherd->ending->walltime_ms = shepherd->emptied_ms - shepherd->started_ms;
    shepherd->ending->cput_ms = use->cput_ms;
    shepherd->ending->mem_bytes = MAX(use->mem_bytes, shepherd->peak_bytes);
}

/* Under the job's own limits, but for its time. How the script has ended is how the job has. */
static void stage_files_out(struct shepherd *shepherd)
{
    Ending *ending = shepherd->ending;
    int64_t over_ms =
        ending->stopped ? monotonic_ms() : MAX(walltime_over_ms(shepherd), monotonic_ms());
    pid_t stager = fork();

    if (stager == 0) {
        become_stager(&shepherd->context,
                      ending->cause == ENDING__CAUSE__EXITED && !ending->stopped);
        _exit(0);
    }
    if (stager < 0)
        return;
    shepherd->job = stager;
    shepherd->ending = WIRE_NEW(ending);
    shepherd->staged_by_ms = over_ms == NO_TIME ? NO_TIME : over_ms + STAGE_OUT_MS;
    shepherd->kill_ms = NO_TIME;
    shepherd->first_kill_ms = shepherd->emptied_ms = 0;
    shepherd->is_warned = true;
    mind(shepherd);
    wire_free(shepherd->ending);
    shepherd->ending = ending;
}

void supervise(struct shepherd *shepherd)
{
    const LaunchedJob *job = shepherd->launch->job;

    mind(shepherd);
    if (shepherd->context.is_first && (*job->stage_in || *job->stage_out) &&
        shepherd->ending->cause != ENDING__CAUSE__LOST && !shepherd->verdict->suspicion)
        stage_files_out(shepherd);
    measure(shepherd);
}
