#include "shepherd/output_files.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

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
    if (*reason && append_to_stderr(job))
        dprintf(STDERR_FILENO, "=>> PBS: job %s: %s\n",
                ending->cause == ENDING__CAUSE__UNSTARTED ? "not started" : "killed", reason);
}
