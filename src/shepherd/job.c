#include "shepherd/job.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/process.h"
#include "base/ulimits.h"
#include "shepherd/environment.h"
#include "shepherd/exec.h"
#include "shepherd/output_files.h"
#include "shepherd/scratch.h"
#include "shepherd/staging.h"
#include "step/handover.h"

/* As OpenPBS's own limits file has them. MPI and old Fortran need no less. */
#define DEFAULT_ULIMITS "stack=unlimited,memlock=unlimited,nofile=16384"

/* Undoes what the daemons did to themselves. */
static void reset_process(void)
{
    setsid();
    close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
    ulimits_set(DEFAULT_ULIMITS);
}

static void block_signals(bool all)
{
    sigset_t set;

    (all ? sigfillset : sigemptyset)(&set);
    sigprocmask(SIG_SETMASK, &set, NULL);
}

/* If it fails, *suspicion says whether the node may be to blame. */
static bool settle_in(const struct job_context *context, struct login *login, Suspicion *suspicion,
                      struct error *error)
{
    const LaunchedJob *job = context->launch->job;
    struct owner owner;

    reset_process();
    *suspicion = confinement_enter(context->confinement, 0, error) ? find_owner(job, &owner, error)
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

    block_signals(false);
    if (!settle_in(context, &login, &suspicion, error) || !open_streams(launch, error))
        return suspicion;
    copy_prologue_output(context);
    enter_directory(launch->job, &login);
    set_environment(context, &login, NULL, 1);

    struct path script = path_in(context->scratch, "script");

    if (launch->script.len || !launch->command.len)
        if (!write_script(context, error))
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

    block_signals(false);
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

    block_signals(false);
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

static bool hand_over(const struct job_context *context, StepLaunch launch, int progress)
{
    const Launch *job = context->launch;
    struct text environment = join_with_nuls(environ), packed = {0};

    launch.environment = lend_bytes(text_bytes(&environment));
    launch.job = job->job_name;
    launch.node = job->node;
    launch.scratch = lend(context->scratch);
    launch.kill_delay_s = job->kill_delay_s;
    launch.processors = NEW_ARRAY(uint32_t, launch.n_processors = context->terms->n_cpus);
    for (size_t i = 0; i < launch.n_processors; i++)
        launch.processors[i] = job->processors[context->terms->cpus[i] % job->n_processors];
    launch.n_gpu_processors = 0;
    launch.gpu_processors = NULL;
    for (size_t i = 0; i < context->terms->n_found_gpus; i++)
        APPEND(launch.gpu_processors, launch.n_gpu_processors,
               context->terms->found_gpus[i]->processors);
    wire_pack(&launch, &packed);

    /* Neither may lie where the other is to go. */
    int file = fcntl(memfd_create("launch", MFD_CLOEXEC), F_DUPFD_CLOEXEC, PROGRESS_FD + 1);

    return (progress < 0 ||
            dup2(fcntl(progress, F_DUPFD_CLOEXEC, PROGRESS_FD + 1), PROGRESS_FD) >= 0) &&
           dup2(file, LAUNCH_FD) >= 0 && write_all(LAUNCH_FD, text_bytes(&packed));
}

/* The user's variables are for the tasks. LD_LIBRARY_PATH and its like must not reach the launcher.
 */
void become_launcher(const struct job_context *context, const StepLaunch *launch, int progress,
                     int64_t number, struct error *error)
{
    struct path program = path_in(programs_directory().text, LAUNCHER_NAME);
    struct path marker = job_marker(context->scratch);
    TaskProgram task = TASK_PROGRAM__INIT;
    struct login login;

    block_signals(true);
    task.environment = launch->spec->environment;
    error_set(error, "the step is malformed");
    if (!are_words(bytes_of(task.environment)) ||
        !settle_in(context, &login, &(Suspicion){0}, error))
        return;
    enter_directory(context->launch->job, &login);
    set_environment(context, &login, &task, number);
    if (!launch->spec->is_pbs)
        describe_slurm_step(context);
    if (hand_over(context, *launch, progress))
        execle(program.text, LAUNCHER_NAME, NULL, (char *[]){marker.text, NULL});
    error_set(error, "cannot run %s: %m", program.text);
}
