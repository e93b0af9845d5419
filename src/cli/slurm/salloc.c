/* salloc.c - hold a job's nodes while a command runs here. */
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process.h"
#include "cli/slurm/allocation.h"
#include "cli/slurm/slurm.h"
#include "cli/slurm/warning.h"
#include "dialect/slurm/job_options.h"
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
    struct options options = options_of(&salloc);
    char *shell[] = {getenv("SHELL"), NULL};

    options_read_environment(&options, this_submitter(), NULL);

    struct options line = options_of(&salloc);
    char **command = read_command_line(&salloc, &line, argc, argv, true);

    options_override(&options, &line);

    struct allocation allocation = allocate_job(muster, &options,
                                                *command                      ? basename(*command)
                                                : given(&options, "no-shell") ? "no-shell"
                                                                              : "interactive");
    struct shown id = slurm_id(allocation.job->id);

    *shell = *shell ? *shell : "/bin/sh";
    if (!given(&options, "quiet"))
        complain("Granted job allocation %s", id.text);
    if (given(&options, "bell") && !given(&options, "no-bell"))
        fputc('\a', stderr);
    if (given(&options, "no-shell")) {
        muster_free_job(allocation.job);
        return 0;
    }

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
    "Waits for nodes, and holds them while COMMAND or your shell runs here.\n"
    "In it, srun starts tasks on them.\n"
    "example: salloc -N 2 -t 30\n",
    run,
    &job_option_table,
};
