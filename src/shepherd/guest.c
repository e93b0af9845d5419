#include "shepherd/guest.h"

#include <glob.h>
#include <stdio.h>
#include <unistd.h>

#include "base/log.h"
#include "node/guest_arguments.h"
#include "node/owner.h"
#include "node/spool_record.h"
#include "shepherd/environment.h"
#include "shepherd/scratch.h"

#define SESSION_VARIABLES                                                                          \
    "TMPDIR,NCPUS,MUSTER_NODE,MUSTER_SOCKET,PBS_JOBID,PBS_JOBNAME,PBS_NODEFILE,"                   \
    "CUDA_VISIBLE_DEVICES,CUDA_DEVICE_ORDER,ROCR_VISIBLE_DEVICES,SLURM_JOB_ID,SLURM_JOB_GPUS"

struct host_job {
    struct path path;
    SpoolRecord *record;
};

/* Its shepherd makes the socket after the cgroup, and holds the pipe until it is done. */
static bool is_running(const char *path, const SpoolRecord *record)
{
    int orders = open_orders(path);

    if (orders >= 0)
        close(orders);
    return orders >= 0 && !record->ending && !record->terms->suspended &&
           file_exists(path_with(path, CALLS_FILE).text);
}

/* Of several, the one that was submitted last. */
static void search_spool(const char *spool, const char *user, struct host_job *found)
{
    DIR *listing = opendir(spool);

    for (struct path path; next_record(listing, spool, &path);) {
        SpoolRecord *record = spool_record_read(path.text);

        if (record->launch && record->terms && same(record->launch->job->owner, user) &&
            is_running(path.text, record) &&
            (!found->record ||
             record->launch->job->submitted_ms > found->record->launch->job->submitted_ms)) {
            wire_free(found->record);
            *found = (struct host_job){path, record};
        } else {
            wire_free(record);
        }
    }
    if (listing)
        closedir(listing);
}

static int join(const struct host_job *job, pid_t pid)
{
    const Launch *launch = job->record->launch;
    struct confinement confinement = confinement_of(launch);
    struct job_context context = {launch, job->record->terms, job->record->scratch, &confinement};
    TaskProgram session = TASK_PROGRAM__INIT;
    struct error error;
    struct login login;

    confinement.cpus = processors_of(launch, job->record->terms);
    if (!write_file(path_with(job->path.text, GUESTS_FILE).text, 0600, (struct bytes){0}, &error) ||
        !confinement_enter(&confinement, pid, &error) ||
        !become_owner(launch->job, &login, &error) || !make_scratch(&context, &error))
        die(EXIT_FAILURE, "%s", error.text);
    set_environment(&context, &login, &session, 0);
    if (launch->job->dialect == DIALECT__SLURM)
        describe_slurm_step(&context);
    EACH_ITEM (name, SESSION_VARIABLES)
        if (getenv(name.text))
            printf("%s=%s%c", name.text, getenv(name.text), '\0');
    return fflush(stdout) != 0;
}

int guest_main(char **arguments)
{
    pid_t pid = (pid_t)strtol(arguments[2], NULL, 10);
    struct host_job job = {0};
    glob_t spools = {0};

    glob(path_in(arguments[0], "spool-*").text, 0, NULL, &spools);
    for (size_t i = 0; i < spools.gl_pathc; i++)
        search_spool(spools.gl_pathv[i], arguments[1], &job);
    globfree(&spools);
    _exit(!job.record ? GUEST_HAS_NO_JOB : pid ? join(&job, pid) : 0);
}
