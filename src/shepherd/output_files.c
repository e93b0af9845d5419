#include "shepherd/output_files.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "dialect/slurm/spelling.h"
#include "node/node_share.h"
#include "node/owner.h"

/* For what is added once the job has ended, when nothing may be reading a pipe. */
#define LATE_OUTPUT (O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK)

static const char *stdout_path(const LaunchedJob *job)
{
    return same(job->join, "eo") ? job->error_path : job->output_path;
}

static const char *stderr_path(const LaunchedJob *job)
{
    return same(job->join, "oe") ? job->output_path : job->error_path;
}

static bool redirect(int target, const char *path, int flags, struct error *error)
{
    int fd = open(path, flags | O_NOCTTY, 0666);

    if (fd < 0 || dup2(fd, target) < 0)
        return fail(error, "cannot %s %s: %m", target == STDIN_FILENO ? "read" : "write", path);
    close(fd);
    return true;
}

/* A later attempt adds to what the earlier ones wrote. */
bool open_streams(const Launch *launch, struct error *error)
{
    const LaunchedJob *job = launch->job;
    int flags = O_WRONLY | O_CREAT | O_APPEND |
                (launched_run_count(job) == 1 && !job->appends ? O_TRUNC : 0);

    return redirect(STDERR_FILENO, stderr_path(job), flags, error) &&
           redirect(STDOUT_FILENO, stdout_path(job), flags, error) &&
           redirect(STDIN_FILENO, *job->input_path ? job->input_path : "/dev/null", O_RDONLY,
                    error);
}

bool append_to_stderr(const LaunchedJob *job)
{
    return redirect(STDERR_FILENO, stderr_path(job), LATE_OUTPUT, &(struct error){0});
}

void copy_prologue_output(const struct job_context *context)
{
    char buffer[4096];
    ssize_t count;

    for (off_t offset = 0;
         (count = pread(context->prologue_output, buffer, sizeof buffer, offset)) > 0;
         offset += count)
        write_all(STDOUT_FILENO, (struct bytes){(const uint8_t *)buffer, (size_t)count});
}

static const char *reason_to_tell(const struct job_context *context, const Ending *ending)
{
    if (ending->cause != ENDING__CAUSE__EXITED)
        return ending->reason;
    if (ending->stopped && !*context->terms->stop_reason &&
        context->launch->job->dialect == DIALECT__SLURM)
        return "it was cancelled or requeued";
    return ending->stopped ? context->terms->stop_reason : "";
}

static bool has_prologue_output(const struct job_context *context)
{
    return lseek(context->prologue_output, 0, SEEK_END) > 0;
}

bool has_end_notice(const struct job_context *context, const Ending *ending)
{
    return node_share_of(context->launch).node_number == 0 && !context->launch->job->interactive &&
           (has_prologue_output(context) || *reason_to_tell(context, ending));
}

/* Scripts look for "CANCELLED" and "DUE TO TIME LIMIT". */
static void write_slurms_notice(const Launch *launch, const Ending *ending, const char *reason)
{
    const LaunchedJob *job = launch->job;
    struct shown id = job->element_number ? show_integer((int64_t)job->element_number)
                                          : slurm_id(launch->job_name);
    char *cause = in_slurms_words(reason);

    dprintf(STDERR_FILENO, "muster: error: *** JOB %s ON %s %s AT %s%s *** %s\n", id.text,
            launch->node, ending->cause == ENDING__CAUSE__UNSTARTED ? "FAILED" : "CANCELLED",
            show_moment(wall_ms(), NULL).text,
            ending->cause == ENDING__CAUSE__WALLTIME ? " DUE TO TIME LIMIT" : "", cause);
    free(cause);
}

void write_end_notice(const struct job_context *context, const Ending *ending)
{
    const LaunchedJob *job = context->launch->job;
    const char *reason = reason_to_tell(context, ending);
    struct login login;
    struct error unused;

    if (!become_owner(job, &login, &unused))
        return;
    if (has_prologue_output(context) &&
        redirect(STDOUT_FILENO, stdout_path(job), LATE_OUTPUT, &unused))
        copy_prologue_output(context);
    if (!*reason || !append_to_stderr(job))
        return;
    if (job->dialect == DIALECT__SLURM)
        write_slurms_notice(context->launch, ending, reason);
    else
        dprintf(STDERR_FILENO, "=>> PBS: job %s: %s\n",
                ending->cause == ENDING__CAUSE__UNSTARTED ? "not started" : "killed", reason);
}
