#include "shepherd/job.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/ulimits.h"
#include "shepherd/environment.h"
#include "shepherd/exec.h"
#include "shepherd/output_files.h"
#include "shepherd/scratch.h"
#include "shepherd/staging.h"

/* As OpenPBS's own limits file has them. MPI and old Fortran need no less. */
#define DEFAULT_ULIMITS "stack=unlimited,memlock=unlimited,nofile=16384"

/* Undoes what the daemons did to themselves. */
static void reset_process(void)
{
    sigset_t none;

    setsid();
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
    ulimits_set(DEFAULT_ULIMITS);
}

/* If it fails, *suspicion says whether the node may be to blame. */
static bool settle_in(const struct job_context *context, struct login *login, Suspicion *suspicion,
                      struct error *error)
{
    const LaunchedJob *job = context->launch->job;
    struct owner owner;

    reset_process();
    *suspicion = confinement_enter(context->confinement, error) ? find_owner(job, &owner, error)
                                                                : SUSPICION__NODE_FAILED;
    if (*suspicion || !become_found_owner(job, &owner, login, error))
        return false;
    *suspicion = make_scratch(context, error) ? SUSPICION__UNSUSPECTED : SUSPICION__NODE_FAILED;
    return !*suspicion;
}

static void enter_directory(const LaunchedJob *job, struct login *login)
{
    if (*job->directory && chdir(job->directory) == 0)
        return;
    if (*job->directory)
        dprintf(STDERR_FILENO, "muster: cannot enter %s (%m), so the job starts at home\n",
                job->directory);
    if (chdir(login->home) < 0) {
        dprintf(STDERR_FILENO, "muster: cannot enter %s (%m), so the job starts in /\n",
                login->home);
        login->home = "/";
    }
}

Suspicion become_job(const struct job_context *context, struct error *error)
{
    const Launch *launch = context->launch;
    struct login login;
    Suspicion suspicion;

    if (!settle_in(context, &login, &suspicion, error) || !open_streams(launch, error))
        return suspicion;
    copy_prologue_output(context);
    enter_directory(launch->job, &login);
    set_environment(context, &login, NULL, 1);

    struct path script = path_in(context->scratch, "script");

    if (launch->script.len || !launch->command.len)
        if (!create_file(script.text, 0700, bytes_of(launch->script), error))
            return SUSPICION__NODE_FAILED;
    if (!stage_in(context))
        _exit(EXIT_FAILURE); /* as a script that fails, since the copying is charged */
    ulimits_set(launch->job->ulimits);
    exec_job(context, script.text, &login, error);
    return SUSPICION__UNSUSPECTED;
}

void become_stager(const struct job_context *context, bool is_complete)
{
    struct login login;
    struct error unused;

    if (!settle_in(context, &login, &(Suspicion){0}, &unused))
        return;
    append_to_stderr(context->launch->job);
    enter_directory(context->launch->job, &login);
    set_environment(context, &login, NULL, 1);
    stage_out(context, is_complete);
}

void become_task(const struct job_context *context, const TaskProgram *task, int64_t number,
                 struct error *error)
{
    struct login login;

    error_set(error, "the task is malformed");
    if (!are_words(bytes_of(task->command)) || !are_words(bytes_of(task->environment)) ||
        !settle_in(context, &login, &(Suspicion){0}, error))
        return;
    if (task->terminal)
        ioctl(STDIN_FILENO, TIOCSCTTY, 0);
    if (task->is_job)
        copy_prologue_output(context);
    enter_directory(context->launch->job, &login);
    set_environment(context, &login, task, number);
    exec_task(context, task, &login, error);
}
