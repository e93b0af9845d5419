/* task_process.c - a task's variables, and its way from fork to exec. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/address.h"
#include "base/alloc.h"
#include "base/log.h"
#include "base/process.h"
#include "base/ulimits.h"
#include "dialect/slurm/variables.h"
#include "launcher/launcher.h"

enum {
    CANNOT_RUN = 2,  /* as in Slurm */
    NOT_FOUND = 127, /* as from a shell */
    MAX_PROLOG_BYTES = 1 << 20,
    EPILOG_MS = 5000,
};

static void describe_counts(const struct launcher *launcher)
{
    const StepLaunch *launch = launcher->launch;
    struct layout tasks = {{launch->nodes, launch->n_nodes}, NEW_ARRAY(int64_t, launch->n_nodes)};
    struct words variables = {0};

    for (size_t i = 0; i < launch->n_nodes; i++)
        tasks.counts[i] = launch->task_counts[i];
    add_step_variables(&variables, launch->number, &tasks, launcher->spec->keeps_counts);
    set_variables(&variables);
    free(tasks.counts);
}

void describe_step(const struct launcher *launcher)
{
    const StepShare *share = launcher->share;
    const StepSpec *spec = launcher->spec;
    struct address root = {""};
    struct text ranks = {0};

    if (spec->is_pbs)
        return;
    describe_counts(launcher);
    for (size_t i = 0; i < launcher->task_count; i++)
        text_printf(&ranks, "%s%" PRIu32, i ? "," : "", launcher->tasks[i].rank);
    setenv("SLURM_GTIDS", text_string(&ranks), true);
    text_free(&ranks);
    set_number("SLURM_NODEID", share->node);
    if (spec->wishes[share->wish]->is_exact)
        set_number("SLURM_CPUS_ON_NODE", (int64_t)share->n_cpus);
    if (spec->wishes[share->wish]->cpus_per_task)
        set_number("SLURM_CPUS_PER_TASK", share->cpus_per_task);
    if (address_parse(launcher->launch->first_address, &root, &(struct error){0})) {
        setenv("SLURM_LAUNCH_NODE_IPADDR", root.host, true);
        setenv("SLURM_SRUN_COMM_HOST", root.host, true);
        setenv("SLURM_SRUN_COMM_PORT", root.port, true);
    }
    setenv("SLURM_WORKING_DIR", spec->directory, true);
    if (*spec->directory && chdir(spec->directory) < 0)
        dprintf(
            STDERR_FILENO,
            "muster: error: %s cannot enter %s (%m), so its tasks start in the job's directory\n",
            launcher->launch->node, spec->directory);
}

void describe_rank(const struct local_task *task)
{
    if (task->launcher->spec->is_pbs) {
        set_number("PBS_VNODENUM", task->launcher->spec->first_vnode + task->rank);
        set_number("PBS_TASKNUM", number_in("PBS_TASKNUM", 1) + (task->local > 0));
        return;
    }
    set_number("SLURM_PROCID", task->rank);
    set_number("SLURM_LOCALID", task->local);
    if (task->pmi) {
        set_number("PMI_FD", STDERR_FILENO + 1);
        set_number("PMI_RANK", task->rank);
        set_number("PMI_SIZE", task->launcher->ranks.count);
        set_number("PMI_JOBID", number_in("SLURM_JOB_ID", 0));
    }
    if (task->launcher->pmix)
        set_number("PMIX_RANK", task->rank);
}

/* Its place among the ranks that have that line, or -1. */
static int64_t offset_in(const RankProgram *program, uint32_t rank)
{
    int64_t before = 0;

    for (size_t i = 0; i + 1 < program->n_ranges; i += 2) {
        if (rank >= program->ranges[i] && rank <= program->ranges[i + 1])
            return before + rank - program->ranges[i];
        before += program->ranges[i + 1] - program->ranges[i] + 1;
    }
    return -1;
}

static char *fill_in(const char *word, uint32_t rank, int64_t offset)
{
    struct text filled = {0};

    for (; *word; word++) {
        if (starts_with(word, "%t") || starts_with(word, "%o"))
            text_printf(&filled, "%" PRId64, *++word == 't' ? rank : offset);
        else
            text_add(&filled, word, 1);
    }
    return text_take(&filled);
}

static struct words command_of(const struct local_task *task)
{
    const StepSpec *spec = task->launcher->spec;
    struct words command = {0};

    for (size_t i = 0; i < spec->n_programs && command.count == 0; i++) {
        int64_t offset = offset_in(spec->programs[i], task->rank);

        EACH_WORD (word, offset < 0 ? (struct bytes){0} : bytes_of(spec->programs[i]->command))
            words_add(&command, fill_in(word, task->rank, offset));
    }
    if (spec->n_programs && command.count == 0)
        die(CANNOT_RUN, "error: the file of --multi-prog has no line for task %" PRIu32,
            task->rank);
    EACH_WORD (word, bytes_of(spec->wishes[task->launcher->share->wish]->command))
        words_add(&command, copy_string(word));
    if (command.count == 0)
        die(CANNOT_RUN, "error: the step has no command");
    return command;
}

/* "export NAME=VALUE", "unset NAME" and "print TEXT" count. */
static void obey_prolog(char *lines)
{
    for (char *line; (line = strsep(&lines, "\n"));) {
        char *rest = trim(line);
        const char *verb = strsep(&rest, " \t");

        if (rest && same(verb, "print"))
            dprintf(STDOUT_FILENO, "%s\n", rest);
        else if (rest && same(verb, "unset"))
            unsetenv(trim(rest));
        else if (rest && same(verb, "export") && strchr(rest, '='))
            putenv(copy_string(trim(rest)));
    }
}

static void run_prolog(const char *path)
{
    struct text said = {0};
    struct error error;
    int ends[2], status = 0;
    pid_t pid = pipe2(ends, O_CLOEXEC) < 0
                    ? -1
                    : process_start(&(struct program){(const char *[]){path, NULL}, -1, ends[1],
                                                      .shares_session = true});

    if (pid < 0)
        die(EXIT_FAILURE, "error: cannot run the task prolog %s: %m", path);
    close(ends[1]);
    if (!read_all(ends[0], MAX_PROLOG_BYTES, &said, &error))
        die(EXIT_FAILURE, "error: the task prolog's output: %s", error.text);
    if (waitpid(pid, &status, 0) < 0 || status)
        die(EXIT_FAILURE, "error: TaskProlog failed status=%d",
            shell_status(exit_status_of(status)));
    obey_prolog(said.data);
    text_free(&said);
}

static void run_epilog(const char *path)
{
    pid_t pid = process_start(&(struct program){(const char *[]){path, NULL}, -1,
                                                open("/dev/null", O_WRONLY | O_CLOEXEC)});
    int status = 0;

    if (pid < 0) {
        complain("error: cannot run the task epilog %s: %m", path);
        return;
    }
    if (poll(&(struct pollfd){pidfd_open(pid, 0), POLLIN}, 1, EPILOG_MS) == 0)
        kill(-pid, SIGKILL);
    if (waitpid(pid, &status, 0) > 0 && status)
        complain("error: TaskEpilog failed status=%d",
                 WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
}

static void unblock_signals(void)
{
    sigset_t none;

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

/* Returns in a child. This process takes no signals, runs the epilog after that, and ends as it
 * did. */
static void arrange_epilog(const char *path)
{
    pid_t pid = fork();
    int status = 0;

    if (pid == 0)
        return;
    if (pid < 0 || waitpid(pid, &status, 0) < 0)
        die(CANNOT_RUN, "error: cannot start a process: %m");
    run_epilog(path);
    if (WIFSIGNALED(status)) {
        sigset_t cause;

        sigemptyset(&cause);
        sigaddset(&cause, WTERMSIG(status));
        sigprocmask(SIG_UNBLOCK, &cause, NULL);
        raise(WTERMSIG(status));
    }
    _exit(WEXITSTATUS(status));
}

void become_rank(const struct local_task *task)
{
    const StepSpec *spec = task->launcher->spec;

    program_invocation_short_name = "muster";
    if (*spec->task_epilog)
        arrange_epilog(spec->task_epilog);
    setsid();
    if (spec->terminal && task->rank == 0)
        ioctl(STDIN_FILENO, TIOCSCTTY, 0);
    unblock_signals();
    if (spec->file)
        _exit(receive_file(spec->file));
    if (!spec->is_pbs) {
        set_number("SLURM_TASK_PID", getpid());
        bind_cpus(task);
        bind_gpus(task);
    }
    ulimits_set(spec->ulimits);
    if (*spec->task_prolog)
        run_prolog(spec->task_prolog);

    struct words command = command_of(task);

    execvp(command.all[0], command.all);
    complain("error: execve(): %s: %m", command.all[0]);
    _exit(spec->is_pbs ? NOT_FOUND : errno == EACCES ? EACCES : CANNOT_RUN);
}
