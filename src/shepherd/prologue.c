#include "shepherd/prologue.h"

#include <grp.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/process.h"
#include "base/units.h"
#include "base/user.h"
#include "base/words.h"
#include "node/node_share.h"

enum {
    ABORTS = 1, /* the prologue's status for that; any other but 0 has the job requeued */
    TROUBLE = 255,
};

#define PATH "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

struct invocation {
    const char **argv;
    const char *const *variables;
    int64_t timeout_s;
    int output;
};

/* Returns -1 if it cannot be run. */
static pid_t start(const struct invocation *invocation, struct error *error)
{

    struct stat file;

    if (stat(invocation->argv[0], &file) == 0 &&
        (file.st_mode & (S_IWGRP | S_IWOTH) || (file.st_uid && file.st_uid != geteuid())))
        return error_set(error, "can be changed by others, and so is not run"), -1;

    pid_t pid = process_start(&(struct program){invocation->argv, -1, invocation->output,
                                                .environment = invocation->variables});

    if (pid < 0)
        error_set(error, "cannot be run: %m");
    return pid;
}

/* Returns its exit status. If that is not 0, `error` says what happened. */
static int run(const struct invocation *invocation, struct error *error)
{
    pid_t pid = start(invocation, error);
    int status = 0;

    if (pid < 0)
        return TROUBLE;

    struct pollfd end = {pidfd_open(pid, 0), POLLIN};
    bool is_late = poll(&end, 1, (int)(1000 * invocation->timeout_s)) == 0;

    if (is_late)
        kill(-pid, SIGKILL);
    waitpid(pid, &status, 0);
    close(end.fd);
    status = WIFEXITED(status) ? WEXITSTATUS(status) : TROUBLE;
    if (is_late)
        error_set(error, "did not finish within %" PRId64 " s", invocation->timeout_s);
    else
        error_set(error, "ended with status %d", status);
    return status;
}

/* A script that was written for PBS reads its arguments, and one for Slurm its variables. */
static int run_for_job(const Launch *launch, const char **argv, int output, struct error *error)
{
    const LaunchedJob *job = launch->job;
    int64_t number =
        job->element_number ? (int64_t)job->element_number : strtoll(launch->job_name, NULL, 10);
    struct words variables = {0};

    words_printf(&variables, PATH);
    words_printf(&variables, "PBS_NODENUM=%" PRId64, node_share_of(launch).node_number);
    EACH_ITEM (name, "SLURM_JOB_ID,SLURM_JOBID")
        words_printf(&variables, "%s=%" PRId64, name.text, number);
    EACH_ITEM (name, "SLURM_JOB_UID,SLURM_UID")
        words_printf(&variables, "%s=%" PRIu32, name.text, job->uid);
    words_printf(&variables, "SLURM_JOB_USER=%s", job->owner);
    words_printf(&variables, "SLURM_JOB_PARTITION=%s", job->queue);
    words_printf(&variables, "SLURM_JOB_ACCOUNT=%s", job->account);
    words_printf(&variables, "SLURMD_NODENAME=%s", launch->node);

    int status = run(&(struct invocation){argv, (const char *const *)variables.all,
                                          launch->script_timeout_s, output},
                     error);

    words_free(&variables);
    return status;
}

static void quote_first_line(int output, struct error *error)
{
    char said[200] = "";

    said[pread(output, said, sizeof said - 1, 0) > 0 ? strcspn(said, "\n") : 0] = '\0';
    if (*said)
        error_set(error, "%s: %s", error->text, said);
}

Ending *run_prologue(const Launch *launch, int output, int64_t *status)
{
    const LaunchedJob *job = launch->job;
    const char *argv[] = {launch->prologue, launch->job_name, job->owner, job->group, NULL};
    struct error error;

    *status = *launch->prologue ? run_for_job(launch, argv, output, &error) : 0;
    if (*status == 0)
        return NULL;

    Ending *ending = WIRE_NEW(ending);

    quote_first_line(output, &error);
    ending->cause = *status == ABORTS ? ENDING__CAUSE__UNSTARTED : ENDING__CAUSE__LOST;
    wire_printf(&ending->reason, "the prologue of %s %s", launch->node, error.text);
    return ending;
}

int probe_prologue(const char *prologue, int64_t timeout_s, struct error *error)
{
    const struct group *group = getgrgid(getegid());
    char *job = format_string("0.probe-%08x", arc4random());
    struct user_name user = user_name(geteuid());
    const char *argv[] = {prologue, job, user.text, group ? group->gr_name : user.text, NULL};
    int output = memfd_create("output", MFD_CLOEXEC);
    int status = run(&(struct invocation){argv, (const char *[]){PATH, "MUSTER_PROBE=1", NULL},
                                          timeout_s, output},
                     error);

    quote_first_line(output, error);
    error_set(error, "its prologue %s", error->text);
    close(output);
    free(job);
    return status;
}

void run_epilogue(const Launch *launch, const Ending *ending, int64_t session, int output)
{
    if (!*launch->epilogue)
        return;

    const LaunchedJob *job = launch->job;
    struct node_share share = node_share_of(launch);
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

    if (run_for_job(launch, argv, output, &error) != 0)
        log_line("the epilogue of %s %s", launch->job_name, error.text);
    free(limits);
    free(used);
}
