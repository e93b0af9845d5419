#include "agent/logue.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/share.h"
#include "base/alloc.h"
#include "base/log.h"
#include "base/process.h"
#include "base/units.h"

enum {
    ABORTS = 1, /* the prologue's status for that; any other but 0 has the job requeued */
    TROUBLE = 255,
};

static pid_t start(const Launch *launch, const char **argv, int output, struct error *error)
{
    char *number = format_string("PBS_NODENUM=%" PRId64, share_of(launch).node_number);
    const char *variables[] = {"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
                               number, NULL};
    pid_t pid = process_start(&(struct program){argv, -1, output, .environment = variables});

    if (pid < 0)
        error_set(error, "cannot be run: %m");
    free(number);
    return pid;
}

/* Returns its exit status. If that is not 0, `error` says what happened. */
static int run(const Launch *launch, const char **argv, int output, struct error *error)
{
    struct stat file;
    int status = 0;

    if (stat(argv[0], &file) == 0 &&
        (file.st_mode & (S_IWGRP | S_IWOTH) || (file.st_uid && file.st_uid != geteuid())))
        return error_set(error, "can be changed by others, and so is not run"), TROUBLE;

    pid_t pid = start(launch, argv, output, error);

    if (pid < 0)
        return TROUBLE;

    struct pollfd end = {pidfd_open(pid, 0), POLLIN};
    bool is_late = poll(&end, 1, (int)(1000 * launch->script_timeout_s)) == 0;

    if (is_late)
        kill(-pid, SIGKILL);
    waitpid(pid, &status, 0);
    close(end.fd);
    status = WIFEXITED(status) ? WEXITSTATUS(status) : TROUBLE;
    if (is_late)
        error_set(error, "did not finish within %" PRId64 " s", launch->script_timeout_s);
    else
        error_set(error, "ended with status %d", status);
    return status;
}

Ending *run_prologue(const Launch *launch, int output)
{
    const JobRecord *job = launch->job;
    const char *argv[] = {launch->prologue, launch->job_name, job->owner, job->group, NULL};
    struct error error;
    char said[200] = "";
    int status = *launch->prologue ? run(launch, argv, output, &error) : 0;

    if (status == 0)
        return NULL;

    Ending *ending = WIRE_NEW(ending);

    said[pread(output, said, sizeof said - 1, 0) > 0 ? strcspn(said, "\n") : 0] = '\0';
    ending->cause = status == ABORTS ? ENDING__CAUSE__UNSTARTED : ENDING__CAUSE__LOST;
    wire_printf(&ending->reason, "the prologue of %s %s%s%s", launch->node, error.text,
                *said ? ": " : "", said);
    return ending;
}

void run_epilogue(const Launch *launch, const Ending *ending, int64_t session, int output)
{
    if (!*launch->epilogue)
        return;

    const JobRecord *job = launch->job;
    struct share share = share_of(launch);
    struct shown session_id = show_integer(session);
    struct shown exit_status = show_integer(ending->exit_status);
    char *limits = format_string("mem=%s,ncpus=%" PRId64 "%s%s", show_size(share.mem_bytes).text,
                                 share.ncpus, job->walltime_s ? ",walltime=" : "",
                                 job->walltime_s ? show_duration(job->walltime_s).text : "");
    char *used = format_string(
        "cput=%s,mem=%s,walltime=%s", show_duration(ending->cput_ms / 1000).text,
        show_size(ending->mem_bytes).text, show_duration(ending->walltime_ms / 1000).text);
    const char *argv[] = {launch->epilogue, launch->job_name,
                          job->owner,       job->group,
                          job->name,        session_id.text,
                          limits,           used,
                          job->queue,       *job->account ? job->account : "null",
                          exit_status.text, NULL};
    struct error error;

    if (run(launch, argv, output, &error) != 0)
        log_line("the epilogue of %s %s", launch->job_name, error.text);
    free(limits);
    free(used);
}
