#include "cli/slurm/allocation.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "cli/command/await_start.h"
#include "cli/command/remote_task.h"
#include "dialect/slurm/job_spec.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/spelling.h"
#include "cli/slurm/starter.h"

struct sighting {
    char **name;
    struct layout cpus;
};

static void note_job(void *context, const struct muster_object *job)
{
    struct sighting *sighting = context;

    if (!strchr("RS", *text_of(job, "job_state", "F")))
        fatal(EXIT_FAILURE, "job %s is not running: %s", slurm_id(job->name).text,
              text_of(job, "comment", ""));
    sighting->cpus = layout_parse(text_of(job, "exec_host", ""), 1);
    replace_string(sighting->name, job->name);
    setenv("SLURM_JOB_PARTITION", text_of(job, "queue", ""), true);
}

struct layout cpus_of_job(struct muster *muster, const char *job, char **name)
{
    struct sighting sighting = {name};
    char *id = muster_id(job);

    require(muster, muster_list(muster, MUSTER_JOB, id, &(struct muster_filter){.history = true},
                                note_job, &sighting));
    free(id);
    return sighting.cpus;
}

static void tell_of_delay(void *looks, const struct muster_object *job)
{
    if (++*(int *)looks == 5)
        complain("job %s queued and waiting for resources", slurm_id(job->name).text);
}

static void await_nodes(struct muster *muster, const char *job)
{
    char *farewell = format_string("Job allocation %s has been revoked", slurm_id(job).text);

    require(muster, await_start(muster, job, farewell, tell_of_delay, &(int){0}));
    free(farewell);
}

/* The job's own process waits for a line, or for the pipe to close when we die. Until it has
 * started, a faulty node may send the job back in line, and so its nodes are not settled. */
static void start_keeper(struct muster *muster, struct allocation *allocation)
{
    static const char *const command[] = {"/bin/sh", "-c", "read status; exit ${status:-1}", NULL};
    struct muster_task_program program = {command, .is_job = true};
    struct muster_task task = {allocation->job};
    int ends[2];

    muster_task_start(muster, &task, &program); /* if it fails, the job's state says why */
    fflush(stdout);
    if (pipe2(ends, O_CLOEXEC) < 0 || (allocation->keeper = fork()) < 0)
        fatal(EXIT_FAILURE, "cannot start a process: %m");
    if (allocation->keeper == 0) {
        setsid();
        dup2(ends[0], STDIN_FILENO);
        close(ends[1]);
        run_remote(must(muster_open(NULL)), &task, program, true);
        _exit(0);
    }
    close(ends[0]);
    allocation->release = ends[1];
}

struct allocation allocate_job(struct muster *muster, const struct options *options,
                               const char *name)
{
    struct allocation allocation = {.steps = memfd_create("steps", MFD_CLOEXEC)};
    struct setting_list settings = {0};
    struct error error;

    describe_job(&settings, options, name);
    if (!may_prioritize(muster, &settings, &error))
        fatal(EXIT_FAILURE, "Unable to allocate resources: Invalid --nice value: %s", error.text);
    settings_add(&settings, "interactive", "true");
    settings_add(&settings, "block", "true");
    settings_add(&settings, "Rerunable", "false");
    require(muster,
            muster_submit(muster, &(struct muster_program){0}, settings.all, settings.count));
    settings_free(&settings);
    allocation.job = copy_string(muster_job_id(muster));
    await_nodes(muster, allocation.job);
    start_keeper(muster, &allocation);

    struct layout cpus = cpus_of_job(muster, allocation.job, &allocation.job);
    char *steps = format_string("/proc/%d/fd/%d", getpid(), allocation.steps);

    set_job_variables(allocation.job, &cpus);
    setenv("SLURM_STEPS_FILE", steps, true);
    start_warning_clock();
    layout_free(&cpus);
    free(steps);
    return allocation;
}

void release_job(struct muster *muster, struct allocation *allocation, int exit_status)
{
    signal(SIGPIPE, SIG_IGN); /* the job may have ended, and its keeper with it */
    dprintf(allocation->release, "%d\n", exit_status);
    close(allocation->release);
    close(allocation->steps);
    waitpid(allocation->keeper, NULL, 0);
    report(muster, muster_await(muster, allocation->job, "F", NULL, NULL));
    free(allocation->job);
}
