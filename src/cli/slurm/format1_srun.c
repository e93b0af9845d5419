#include "cli/slurm/format1_srun.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/process.h"
#include "cli/command/remote_task.h"
#include "cli/slurm/allocation.h"
#include "cli/slurm/format1_children.h"
#include "cli/slurm/format1_pmi.h"
#include "cli/slurm/slurm.h"
#include "cli/slurm/warning.h"
#include "dialect/slurm/environment.h"
#include "dialect/slurm/job_spec.h"
#include "dialect/slurm/variables.h"
#include "step/ledger.h"

#define WHY "until all of the job's nodes are upgraded"

enum {
    MAX_STEP_NODES =
        450, /* each takes two of the 1000 connections that such a relay allows a user */
    RETRY_MS = 100,
};

static void set_or_unset(const char *variable, const char *value)
{
    if (value)
        setenv(variable, value, true);
    else
        unsetenv(variable);
}

static bool speaks_pmi(const struct options *options)
{
    return same(given_or(options, "mpi", "none"), "pmi2");
}

static void describe_step(const struct options *options, const struct layout *tasks, int64_t step)
{
    const char *kills = given_or(options, "kill-on-bad-exit", "0");
    struct words variables = {0};
    char *directory = working_directory(options, this_submitter());
    char *ulimits = propagated_ulimits(options, this_submitter());
    const char *input = given_or(options, "input", "all");
    bool is_direct =
        given(options, "pty") || (given(options, "unbuffered") && !given(options, "label"));

    settle(options);
    add_step_variables(&variables, step, tasks, given(options, "preserve-env"));
    set_variables(&variables);
    if (given(options, "cpus-per-task"))
        set_number("SLURM_CPUS_PER_TASK", count_given(options, "cpus-per-task"));
    setenv("SLURM_WORKING_DIR", directory, true);
    set_or_unset("SLURM_STDOUTMODE", given(options, "output"));
    set_or_unset("SLURM_STDERRMODE", given(options, "error"));
    set_or_unset("SLURM_STDINMODE", same_ignoring_case(input, "all") ? NULL : input);
    setenv("SLURM_STEP_ULIMITS", ulimits, true);
    set_number("SLURM_SRUN_PID", getpid());
    set_or_unset("SLURM_STEP_PMI", speaks_pmi(options) ? "1" : NULL);
    set_or_unset("SLURM_LABELIO", given(options, "label"));
    set_or_unset("SLURM_UNBUFFEREDIO", is_direct ? "1" : NULL);
    set_or_unset("SLURM_KILL_BAD_EXIT", same(kills, "0") ? NULL : "1");
    set_or_unset("SLURM_OPEN_APPEND",
                 tolower(*given_or(options, "open-mode", "")) == 'a' ? "1" : NULL);
    free(ulimits);
    free(directory);
}

static int run_on_node(const struct options *options, struct muster_task task, const char *role,
                       struct bytes program)
{
    /* A shell would drop exported functions, such as `module`, and other names that it cannot have.
     */
    static const char *const prefix[] = {"/usr/bin/env", "-S", "${MUSTER_BIN}/muster-slurm"};
    struct muster *muster = must(muster_open(NULL));
    struct words environment = {0}, command = {0};

    add_exported_variables(&environment, options, this_submitter(), true);
    ARRAY_EACH (word, prefix)
        words_add(&command, copy_string(*word));
    words_add(&command, copy_string(role));
    EACH_WORD (word, program)
        words_add(&command, copy_string(word));

    struct muster_task_program step = {(const char *const *)command.all,
                                       (const char *const *)environment.all};
    int status = report(muster, given(options, "pty") ? run_in_terminal(muster, &task, step)
                                                      : run_remote(muster, &task, step, true));

    status = status ? status : shell_status(task.exit_status);

    words_free(&command);
    words_free(&environment);
    muster_close(muster);
    return status;
}

static void describe_node(const struct layout *tasks, size_t node, int64_t first)
{
    set_number("SLURM_NODEID", (int64_t)node);
    set_number("SLURM_STEP_FIRST_TASK", first);
    set_number("SLURM_STEP_NODE_TASKS", tasks->counts[node]);
}

/* A child gets a terminal's Ctrl-C only through us, and does not hold our job if we die. */
static void stand_apart(void)
{
    setpgid(0, 0);
    close_range(STDERR_FILENO + 1, ~0U, 0);
}

/* In processes of their own, which end when the ranks have. */
static void start_pmi(const struct options *options, const char *job, const struct layout *tasks)
{
    if (fork() != 0)
        return;

    int *funnels = NEW_ARRAY(int, tasks->nodes.count);

    stand_apart();
    for (size_t i = 0; i < tasks->nodes.count; i++) {
        int ends[2];

        if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0)
            fatal(EXIT_FAILURE, "cannot make a socket: %m");
        describe_node(tasks, i, 0);
        if (fork() == 0) {
            dup2(ends[1], STDIN_FILENO);
            dup2(ends[1], STDOUT_FILENO);
            close_range(STDERR_FILENO + 1, ~0U, 0);
            _exit(run_on_node(options, (struct muster_task){job, tasks->nodes.all[i]}, "funnel",
                              (struct bytes){0}));
        }
        close(ends[1]);
        funnels[i] = ends[0];
    }
    serve_pmi(tasks, funnels);
    _exit(0);
}

static int run_tasks(const struct options *options, const struct muster_job *job,
                     const struct layout *tasks, const StepLaunch *step)
{
    struct children callers = {0};
    int64_t first = 0;

    for (size_t i = 0; i < tasks->nodes.count; first += tasks->counts[i++]) {
        struct muster_task task = {job->id, tasks->nodes.all[i]};
        struct bytes command = bytes_of(step->spec->wishes[step->shares[i]->wish]->command);

        describe_node(tasks, i, first);
        if (given(options, "verbose"))
            complain("launching StepId=%s.%" PRId64 " on host %s, %" PRId64 " tasks",
                     getenv("SLURM_JOB_ID"), step->number, task.node, tasks->counts[i]);
        if (given(options, "pty"))
            return run_on_node(options, task, "step", command);
        if (children_fork(&callers)) {
            stand_apart();
            _exit(run_on_node(options, task, "step", command));
        }
    }
    arrange_warning(warning_of(job, false));
    children_forward_input(&callers, true);
    return children_wait(&callers, getenv("SLURM_KILL_BAD_EXIT"), NULL);
}

/* The job's steps share one file. Its size counts them, and a lock on a byte claims a CPU. */
static struct ledger read_claims(const struct muster_job *job, int file)
{
    struct ledger ledger = {0};
    off_t byte = 0;

    for (int64_t i = 0; i < job->node_count; i++) {
        ledger_add(&ledger, job->nodes[i].node,
                   (struct node_holding){job->node_components ? job->node_components[i] : 0,
                                         job->nodes[i].ncpus});

        struct units *cpus = &ledger.nodes[ledger.count - 1].cpus;

        for (int64_t cpu = 0; cpu < cpus->count; cpu++) {
            struct flock lock = {F_WRLCK, SEEK_SET, byte++, 1};

            cpus->is_claimed[cpu] = fcntl(file, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
            cpus->free -= cpus->is_claimed[cpu];
        }
    }
    return ledger;
}

static void lock_claims(const struct muster_job *job, const StepShare *share, int file)
{
    off_t first = 0;

    for (uint32_t i = 0; i < share->job_node; i++)
        first += job->nodes[i].ncpus;
    for (size_t i = 0; i < share->n_cpus; i++)
        fcntl(file, F_SETLK, &(struct flock){F_WRLCK, SEEK_SET, first + share->cpus[i], 1});
}

static StepLaunch *place_step(const struct muster_job *job, const StepSpec *spec)
{
    const char *path = getenv("SLURM_STEPS_FILE");
    int file = path ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;
    StepLaunch *launch = NULL;
    struct error error;

    for (; !launch; sleep_ms(launch ? 0 : RETRY_MS)) {
        flock(file, LOCK_EX);

        struct ledger ledger = read_claims(job, file);

        require_valid(ledger_admits(&ledger, spec, &error), "Unable to create step", &error);
        launch = ledger_grant(&ledger, spec);
        ledger_free(&ledger);
        if (!launch)
            flock(file, LOCK_UN);
    }
    for (size_t i = 0; i < launch->n_shares && !spec->wishes[0]->overlaps; i++)
        lock_claims(job, launch->shares[i], file);
    launch->number = MAX(lseek(file, 0, SEEK_END), 0);
    if (file >= 0 && ftruncate(file, launch->number + 1) < 0)
        fatal(EXIT_FAILURE, "cannot count the step in %s: %m", path);
    flock(file, LOCK_UN);
    return launch;
}

static void keep_to_format1(const struct options *options, StepSpec *spec)
{
    EACH_ITEM (name, "multi-prog,task-prolog,task-epilog,bcast")
        if (given(options, name.text))
            fatal(EXIT_FAILURE, "--%s cannot be had " WHY, name.text);
    if (starts_with(given_or(options, "mpi", ""), "pmix") || spec->wishes[0]->n_task_nodes)
        fatal(EXIT_FAILURE, "neither PMIx nor an arbitrary distribution can be had " WHY);
    EACH_ITEM (name, "distribution,cpu-bind,gpu-bind,gpus-per-task,wait,gres,gpus,gpus-per-node,"
                     "mem,mem-per-cpu,time,immediate")
        if (given(options, name.text) && !given(options, "quiet") && !spec->has_own_job)
            complain("warning: --%s is ignored in a step " WHY, name.text);
    for (size_t i = 0; i < spec->n_wishes; i++) {
        StepWish *wish = spec->wishes[i];

        wish->gpus = wish->gpus_per_node = wish->gpus_per_task = 0;
        wish->tasks = given(options, "pty") ? 1 : wish->tasks;
    }
}

int run_format1_step(struct muster *muster, const struct options *options, const char *id,
                     StepSpec *spec)
{
    struct muster_job *job = enter_job(muster, id);

    keep_to_format1(options, spec);

    StepLaunch *launch = place_step(job, spec);
    struct layout tasks = {0};

    for (size_t i = 0; i < launch->n_nodes; i++)
        layout_add(&tasks, launch->nodes[i], launch->task_counts[i]);
    if (launch->n_nodes * (1U + speaks_pmi(options)) > MAX_STEP_NODES)
        fatal(EXIT_FAILURE, "a step spans at most %d nodes, or half that with --mpi, " WHY,
              MAX_STEP_NODES);
    describe_step(options, &tasks, launch->number);
    if (speaks_pmi(options))
        start_pmi(options, job->id, &tasks);
    launch->spec = spec;

    int status = run_tasks(options, job, &tasks, launch);

    launch->spec = NULL;
    layout_free(&tasks);
    wire_free(launch);
    muster_free_job(job);
    return status;
}
