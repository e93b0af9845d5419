/* srun.c - run tasks on the nodes of a job, which it first makes if there is none. */
#include <errno.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "cli/slurm/allocation.h"
#include "cli/slurm/broadcast.h"
#include "cli/slurm/console.h"
#include "cli/slurm/format1_srun.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/job_options.h"
#include "dialect/slurm/spelling.h"
#include "dialect/slurm/step_spec.h"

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

static int64_t seconds_given(const struct options *options, const char *name)
{
    const char *text = given_or(options, name, "0");

    return same(text, "0") ? 0 : *text ? count_given(options, name) : 1;
}

static int run_in_job(struct muster *muster, struct options *options, const char *id, bool is_new,
                      char **const *programs)
{
    char *job = muster_id(id);
    char *copy = given(options, "bcast")
                     ? broadcast_program(job, **programs, given(options, "bcast"))
                     : NULL;

    if (copy && **programs) {
        give(options, "job-name", basename(**programs));
        **programs = copy;
    }

    struct console_settings settings = {job,
                                        read_step(options, programs, this_submitter(), is_new),
                                        STDIN_FILENO,
                                        given(options, "quiet"),
                                        given(options, "verbose"),
                                        !same(given_or(options, "kill-on-bad-exit", "0"), "0"),
                                        given(options, "quit-on-interrupt") ||
                                            given(options, "disable-status"),
                                        seconds_given(options, "wait"),
                                        seconds_given(options, "immediate")};

    if (is_new) /* they have been printed */
        words_free(&options->findings->warnings);
    settle(options);
    if (given(options, "pty") && isatty(STDIN_FILENO))
        settings.spec->terminal = WIRE_NEW(terminal_size);
    run_here(given(options, "prolog"), *programs);

    int status = run_console(&settings);

    if (status == NO_STEPS_THERE)
        status = run_format1_step(muster, options, id, settings.spec);
    run_here(given(options, "epilog"), *programs);
    wire_free(settings.spec);
    free(copy);
    free(job);
    return status;
}

static void warn_of_job_options(const struct options *options)
{
    EACH_ITEM (
        name,
        "partition,account,mem-per-gpu,gpus-per-socket,cpus-per-gpu,ntasks-per-socket,mincpus,tmp,"
        "constraint,prefer,licenses,dependency,begin,deadline,hold,nice,priority,signal,"
        "mail-type,mail-user,comment,wckey")
        if (given(options, name.text) && !given(options, "quiet"))
            complain("warning: --%s is for a new job, and is ignored in a step", name.text);
}

/* A job's own variables say what it has got, and not what a step asks for. A step's are no requests
 * at all. */
static void read_variables(struct options *options, bool is_in_job)
{
    static const char of_steps[] =
        "label,unbuffered,output,error,input,open-mode,kill-on-bad-exit,"
        "verbose,mpi,overlap,export,cpus-per-task,overcommit,prolog,"
        "epilog,chdir,immediate,cpu-bind,"
        "gpu-bind,gpus-per-task,distribution,exact,wait,task-prolog,task-epilog,disable-status";
    struct options variables = options_of(&srun);

    if (!getenv("SLURM_STEP_ID"))
        options_read_environment(&variables, this_submitter(), is_in_job ? of_steps : NULL);
    if (is_in_job && !getenv("SLURM_STEP_ID"))
        give(&variables, "ntasks-per-gpu", getenv("SLURM_NTASKS_PER_GPU"));
    if (!is_in_job) {
        give(&variables, "nodes", getenv("SLURM_JOB_NUM_NODES"));
        give(&variables, "nodes", getenv("SLURM_NNODES"));
        give(&variables, "ntasks", getenv("SLURM_NTASKS"));
        give(&variables, "ntasks", getenv("SLURM_NPROCS"));
        give(&variables, "ntasks-per-node", getenv("SLURM_NTASKS_PER_NODE"));
    }
    options_override(&variables, options);
    if (getenv("SLURM_HOSTFILE") && !given(&variables, "nodelist") &&
        !given(&variables, "nodefile"))
        give(&variables, "distribution", "arbitrary");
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

/* A job for an arbitrary distribution has the nodes that it names. */
static int run_in_new_job(struct muster *muster, struct options *options, char **const *programs)
{
    struct words task_nodes = given_task_nodes(options, this_submitter());
    struct shown tasks = show_integer((int64_t)task_nodes.count);
    struct path hostfile = path_in(this_submitter()->directory,
                                   getenv("SLURM_HOSTFILE") ? getenv("SLURM_HOSTFILE") : "");

    if (task_nodes.count) {
        give(options, "ntasks", tasks.text);
        give(options, "nodelist", given(options, "nodefile") ? NULL : hostfile.text);
    }
    words_free(&task_nodes);
    wire_free(read_step(options, programs, this_submitter(), true)); /* for its mistakes */

    struct allocation allocation =
        allocate_job(muster, options, **programs ? basename(**programs) : "srun");
    int status = run_in_job(muster, options, slurm_id(allocation.job->id).text, true, programs);

    release_job(muster, &allocation, status);
    return status;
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
        return puts("MPI plugin types are...\n\tnone\n\tpmi2\n\tpmix") < 0;

    if (given(&options, "relative") && !job)
        note_conflict(&options, "relative",
                      "-r, --relative is only for a step of a job that exists");
    if (given(&options, "test-only") && job)
        note_conflict(&options, "test-only", "--test-only is for a new job, and not for a step");
    settle(&options);
    if (!*program && !given(&options, "test-only"))
        fatal(EXIT_FAILURE, "No command given to execute");
    if (!job)
        return run_in_new_job(muster, &options, programs);
    warn_of_job_options(&options);
    if (getenv("SLURM_JOB_ID") && !same(job, getenv("SLURM_JOB_ID")))
        forget_job_variables();

    return run_in_job(muster, &options, slurm_id(job).text, false, programs);
}

const struct command srun = {
    "srun",
    "usage: srun [OPTION...] executable [ARGUMENT...] [: OPTION... executable [ARGUMENT...]]...\n"
    "In a job, runs tasks on its nodes. Outside one, first waits for a job.\n"
    "example: srun -N 2 hostname\n",
    run,
    &job_option_table,
};
