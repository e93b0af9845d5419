#include "cli/pbs/qsub_wait.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/process.h"
#include "cli/command/await_start.h"
#include "cli/command/remote_task.h"
#include "cli/pbs/pbs.h"

enum {
    EXIT_NOT_RUN = 3, /* as in OpenPBS, for a job that has no exit status of its own */
};

static void note_exit(void *exit_status, const struct muster_object *job)
{
    const struct muster_value *value = muster_get(job, "Exit_status");
    bool is_own = value && value->number >= 0;

    *(int *)exit_status = is_own ? shell_status(value->number) : EXIT_NOT_RUN;
    if (!is_own)
        complain("job %s: %s", job->name, text_of(job, "comment", ""));
}

int await_exit(struct muster *muster, const char *job)
{
    int exit_status = EXIT_NOT_RUN;

    be_patient(muster);

    enum muster_status status = muster_await(muster, job, "FX", NULL, NULL);

    if (status == MUSTER_OK)
        status = muster_list(muster, MUSTER_JOB, job, &(struct muster_filter){.history = true},
                             note_exit, &exit_status);
    return status == MUSTER_OK ? exit_status : report_job(muster, status, job);
}

static enum muster_status converse(struct muster *muster, struct muster_task *task,
                                   char *const *command)
{
    char *terminal = format_string("TERM=%s", getenv("TERM") ? getenv("TERM") : "dumb");
    enum muster_status status = run_in_terminal(
        muster, task,
        (struct muster_task_program){(const char *const *)command, (const char *[]){terminal, NULL},
                                     .is_job = true});

    free(terminal);
    return status;
}

/* Not before Ctrl-C would delete the job. */
static void announce(void *is_announced, const struct muster_object *job)
{
    if (!*(bool *)is_announced)
        printf("qsub: waiting for job %s to start\n", job->name);
    fflush(stdout);
    *(bool *)is_announced = true;
}

int attach_terminal(struct muster *muster, const char *job, char *const *command)
{
    char *message_on_interrupt = format_string("job %s is deleted", job);
    struct muster_task task = {job};
    bool is_announced = false;
    enum muster_status status =
        await_start(muster, job, message_on_interrupt, announce, &is_announced);

    free(message_on_interrupt);
    if (status != MUSTER_OK)
        return report_job(muster, status, job);
    printf("qsub: job %s ready\n\n", job);
    fflush(stdout);
    status = converse(muster, &task, command);
    if (status != MUSTER_OK && status != MUSTER_JOB_FINISHED && status != MUSTER_BAD_STATE)
        return report(muster, status);

    int exit_status = await_exit(muster, job);

    printf("\nqsub: job %s completed\n", job);
    return exit_status;
}
