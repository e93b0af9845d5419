/* salloc.c - hold a job's nodes while a command runs here. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process.h"
#include "cli/slurm/allocation.h"
#include "cli/slurm/slurm.h"
#include "cli/slurm/warning.h"
#include "dialect/slurm/spelling.h"

static int run_command(char **command, const char *directory, struct warning warning)
{
    pid_t pid = fork();
    int status;

    if (pid == 0) {
        arrange_warning(warning);
        if (!directory || chdir(directory) == 0)
            execvp(*command, command);
        complain("error: cannot run %s: %m", *command);
        _exit(EXIT_FAILURE);
    }
    signal(SIGINT, SIG_IGN);
    signal(SIGQUIT, SIG_IGN);
    if (pid < 0 || waitpid(pid, &status, 0) < 0)
        return EXIT_FAILURE;
    return shell_status(exit_status_of(status));
}

static int run(struct muster *muster, int argc, char **argv)
{
    struct options options = command_job_options();
    char *shell[] = {getenv("SHELL"), NULL};

    options_read_environment(&options, this_submitter());

    char **command = read_options(&options, argc, argv, true);
    struct allocation allocation =
        allocate_job(muster, &options, *command ? basename(*command) : "interactive");
    struct shown id = slurm_id(allocation.job->id);

    *shell = *shell ? *shell : "/bin/sh";
    if (!given(&options, "quiet"))
        complain("Granted job allocation %s", id.text);

    int status = run_command(*command ? command : shell, given(&options, "chdir"),
                             warning_of(allocation.job, true));

    if (!given(&options, "quiet"))
        complain("Relinquishing job allocation %s", id.text);
    release_job(muster, &allocation, status);
    return status;
}

const struct command salloc = {
    "salloc",
    "usage: salloc [OPTION...] [COMMAND [ARGUMENT...]]\n"
    "Waits for nodes, and holds them while COMMAND or your shell runs here. In it, srun starts "
    "tasks\n"
    "on them. It takes sbatch's options for resources.\n"
    "example: salloc -N 2 -t 30\n",
    run,
};
