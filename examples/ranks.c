/* ranks.c - run a shell command in a job of so many tasks, and say where it ran and how it ended.
 *
 *     cc -o ranks ranks.c $(pkg-config --cflags --libs muster)
 *     ./ranks 16 'srun hostname' */
#include <inttypes.h>
#include <muster_jobs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void report(void *unused, const struct muster_job *job)
{
    (void)unused;
    printf("%" PRId64 " tasks:", job->spec->tasks);
    for (int64_t i = 0; job->nodes && i < job->node_count; i++)
        printf("%s %" PRId64 " on %s", i ? "," : "", job->nodes[i].ncpus, job->nodes[i].node);
    if (job->end == MUSTER_EXITED && !job->signal)
        printf("; exit code %d\n", job->exit_code);
    else
        printf("; %s\n", job->comment);
}

static enum muster_status run(struct muster *muster, int64_t tasks, const char *command)
{
    static const char script[] = "#!/bin/sh\neval \"$1\"\n";
    const struct muster_program program = {script, strlen(script), (const char *[]){command, NULL}};
    const struct muster_job_spec spec = {
        .size = sizeof spec, .dialect = MUSTER_SLURM, .tasks = tasks, .watched = true};
    enum muster_status status = muster_submit_job(muster, &program, &spec);
    char id[128];

    snprintf(id, sizeof id, "%s", muster_job_id(muster));
    if (status == MUSTER_OK)
        status = muster_await(muster, id, "F", NULL, NULL);
    if (status == MUSTER_OK)
        status =
            muster_list_jobs(muster, id, &(struct muster_filter){.history = true}, report, NULL);
    return status;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: ranks TASKS COMMAND\n", stderr);
        return 2;
    }

    struct muster *muster = muster_open(NULL);
    bool failed = !muster || run(muster, strtoll(argv[1], NULL, 10), argv[2]) != MUSTER_OK;

    if (failed)
        fprintf(stderr, "ranks: %s\n", muster ? muster_message(muster) : "out of memory");
    muster_close(muster);
    return failed;
}
