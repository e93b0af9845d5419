/* srun.c - run tasks on the nodes of a job, which it first makes if there is none. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/process.h"
#include "cli/command/remote_task.h"
#include "cli/slurm/allocation.h"
#include "cli/slurm/children.h"
#include "cli/slurm/pmi.h"
#include "cli/slurm/process_variables.h"
#include "cli/slurm/slurm.h"
#include "cli/slurm/step_placement.h"
#include "cli/slurm/warning.h"
#include "dialect/slurm/environment.h"
#include "dialect/slurm/job_options.h"
#include "dialect/slurm/job_spec.h"
#include "dialect/slurm/variables.h"

enum {
    MAX_STEP_NODES = 450 /* each takes two of the 1000 connections that a relay allows a user */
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
    set_number("SLURM_STEP_ID", step);
    set_number("SLURM_STEPID", step);
    if (!given(options, "preserve-env")) {
        set_number("SLURM_NTASKS", layout_total(tasks));
        set_number("SLURM_NPROCS", layout_total(tasks));
        set_number("SLURM_NNODES", (int64_t)tasks->nodes.count);
        add_counts_variable(&variables, "SLURM_TASKS_PER_NODE", tasks);
    }
    set_number("SLURM_STEP_NUM_TASKS", layout_total(tasks));
    set_number("SLURM_STEP_NUM_NODES", (int64_t)tasks->nodes.count);
    add_nodes_variable(&variables, "SLURM_STEP_NODELIST", tasks);
    add_counts_variable(&variables, "SLURM_STEP_TASKS_PER_NODE", tasks);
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
                       char **program)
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
    for (; *program; program++)
        words_add(&command, copy_string(*program));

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
                              (char *[]){NULL}));
        }
        close(ends[1]);
        funnels[i] = ends[0];
    }
    serve_pmi(tasks, funnels);
    _exit(0);
}

static int run_tasks(const struct options *options, const struct muster_job *job,
                     const struct step *step)
{
    const struct layout *tasks = &step->tasks;
    struct children callers = {0};
    int64_t first = 0;

    for (size_t i = 0; i < tasks->nodes.count; first += tasks->counts[i++]) {
        struct muster_task task = {job->id, tasks->nodes.all[i]};

        describe_node(tasks, i, first);
        if (given(options, "verbose"))
            complain("launching StepId=%s.%" PRId64 " on host %s, %" PRId64 " tasks",
                     getenv("SLURM_JOB_ID"), step->number, task.node, tasks->counts[i]);
        if (given(options, "pty"))
            return run_on_node(options, task, "step", step->programs[i]);
        if (children_fork(&callers)) {
            stand_apart();
            _exit(run_on_node(options, task, "step", step->programs[i]));
        }
    }
    arrange_warning(warning_of(job, false));
    children_forward_input(&callers, true);
    return children_wait(&callers, getenv("SLURM_KILL_BAD_EXIT"), NULL);
}

/* With the step's command as its arguments, as in Slurm. */
static void run_here(const char *script, char **program)
{
    struct words command = {0};
    pid_t pid;

    if (!script || same_ignoring_case(script, "none"))
        return;
    words_add(&command, copy_string(script));
    for (; *program; program++)
        words_add(&command, copy_string(*program));
    errno = posix_spawnp(&pid, script, NULL, NULL, command.all, environ);
    if (errno)
        complain("error: cannot run %s: %m", script);
    else
        waitpid(pid, NULL, 0);
    words_free(&command);
}

static int run_in_job(const struct options *options, const struct muster_job *job, bool is_new,
                      char **const *programs)
{
    struct step step = place_step(options, programs, job, is_new);

    if (step.tasks.nodes.count * (1U + speaks_pmi(options)) > MAX_STEP_NODES)
        fatal(EXIT_FAILURE, "a step spans at most %d nodes, or half that with --mpi; use mpirun",
              MAX_STEP_NODES);
    describe_step(options, &step.tasks, step.number);
    run_here(given(options, "prolog"), *programs);
    if (speaks_pmi(options))
        start_pmi(options, job->id, &step.tasks);

    int status = run_tasks(options, job, &step);

    run_here(given(options, "epilog"), *programs);
    step_free(&step);
    return status;
}

static void warn_of_job_options(const struct options *options)
{
    EACH_ITEM (
        name,
        "partition,account,time,mem,mem-per-cpu,mem-per-gpu,gres,gpus,gpus-per-node,gpus-per-task,"
        "gpus-per-socket,cpus-per-gpu,ntasks-per-gpu,ntasks-per-socket,mincpus,tmp,"
        "constraint,prefer,licenses,dependency,begin,deadline,hold,nice,priority,signal,mail-type,"
        "mail-user,"
        "comment,wckey,job-name")
        if (given(options, name.text) && !given(options, "quiet"))
            complain("warning: --%s is ignored in a step, which shares all that its job has",
                     name.text);
}

/* A job's own variables say what it has got, and not what a step asks for. A step's are no requests
 * at all. */
static void read_variables(struct options *options, bool is_in_job)
{
    static const char of_steps[] = "label,unbuffered,output,error,input,open-mode,kill-on-bad-exit,"
                                   "verbose,mpi,overlap,export,cpus-per-task,overcommit,prolog,"
                                   "epilog,chdir,immediate,cpu-bind";
    struct options variables = options_of(&srun);

    if (!getenv("SLURM_STEP_ID"))
        options_read_environment(&variables, this_submitter(), is_in_job ? of_steps : NULL);
    if (!is_in_job) {
        give(&variables, "nodes", getenv("SLURM_JOB_NUM_NODES"));
        give(&variables, "nodes", getenv("SLURM_NNODES"));
        give(&variables, "ntasks", getenv("SLURM_NTASKS"));
        give(&variables, "ntasks", getenv("SLURM_NPROCS"));
        give(&variables, "ntasks-per-node", getenv("SLURM_NTASKS_PER_NODE"));
    }
    options_override(&variables, options);
    *options = variables;
}

/* Cuts the command line at each ":". A component that names no program has that of the next. */
static void read_components(struct options *options, char ***programs, int argc, char **argv)
{
    char **word = argv, **end = argv + argc;
    size_t count = 0;

    for (;; options = next_component(options)) {
        if (count == MAX_COMPONENTS)
            fatal(EXIT_FAILURE, "a step has at most %d components", MAX_COMPONENTS);
        programs[count++] = word = read_command_line(&srun, options, (int)(end - word), word, true);
        while (*word && !same(*word, ":"))
            word++;
        if (!*word)
            break;
    }
    for (word = *programs; word < end; word++)
        *word = same(*word, ":") ? NULL : *word;
    if (count > 1 && !*programs[count - 1])
        fatal(EXIT_FAILURE, "No command given to execute after the last \":\"");
    for (; count > 1; count--)
        programs[count - 2] = *programs[count - 2] ? programs[count - 2] : programs[count - 1];
}

static int run(struct muster *muster, int argc, char **argv)
{
    struct options options = options_of(&srun);
    char **programs[MAX_COMPONENTS];

    read_components(&options, programs, argc, argv);
    share_options(&options);

    char **program = *programs;
    const char *job = given_or(&options, "jobid", getenv("SLURM_JOB_ID"));

    job = job ? job : getenv("PBS_JOBID");
    read_variables(&options, job);
    if (same(given_or(&options, "mpi", ""), "list"))
        return puts("MPI plugin types are...\n\tnone\n\tpmi2") < 0;
    if (!list_has("none,pmi2", given_or(&options, "mpi", "none")) ||
        (speaks_pmi(&options) && given(&options, "pty")))
        note_bad_value(&options, "mpi",
                       "it is none, or without --pty pmi2; start other MPI programs with mpirun");
    if (given(&options, "relative") && !job)
        note_conflict(&options, "relative",
                      "-r, --relative is only for a step of a job that exists");
    if (given(&options, "test-only") && job)
        note_conflict(&options, "test-only", "--test-only is for a new job, and not for a step");
    settle(&options);
    if (!*program && !given(&options, "test-only"))
        fatal(EXIT_FAILURE, "No command given to execute");
    if (job) {
        warn_of_job_options(&options);

        struct muster_job *entered = enter_job(muster, job);
        int status = run_in_job(&options, entered, false, programs);

        muster_free_job(entered);
        return status;
    }

    struct allocation allocation =
        allocate_job(muster, &options, *program ? basename(*program) : "srun");
    int status = run_in_job(&options, allocation.job, true, programs);

    release_job(muster, &allocation, status);
    return status;
}

const struct command srun = {
    "srun",
    "usage: srun [OPTION...] PROGRAM [ARGUMENT...] [: OPTION... PROGRAM [ARGUMENT...]]...\n"
    "In a job, runs tasks on its nodes. Outside one, first waits for a job.\n"
    "example: srun -N 2 hostname\n",
    run,
    &job_option_table,
};
