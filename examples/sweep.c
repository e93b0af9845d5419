/* sweep.c - submit a job for each argument, all in one pipeline, and print their ids.
 *
 *     cc -o sweep sweep.c $(pkg-config --cflags --libs muster)
 *     ./sweep 'echo one' 'echo two' */
#include <muster.h>
#include <stdio.h>

struct sweep {
    struct muster *muster;
    int failures;
};

static void report(void *context, enum muster_status status)
{
    struct sweep *sweep = context;

    if (status == MUSTER_OK) {
        puts(muster_job_id(sweep->muster));
    } else {
        fprintf(stderr, "sweep: %s\n", muster_message(sweep->muster));
        sweep->failures++;
    }
}

int main(int argc, char **argv)
{
    static const struct muster_setting settings[] = {{.name = "Job_Name", .value = "sweep"}};
    struct sweep sweep = {muster_open(NULL), 0};
    enum muster_status status = MUSTER_OK;

    if (!sweep.muster)
        return 1;
    muster_pipeline(sweep.muster, report, &sweep);
    for (int i = 1; i < argc && status == MUSTER_OK; i++) {
        const char *command[] = {"/bin/sh", "-c", argv[i], NULL};

        status =
            muster_submit(sweep.muster, &(struct muster_program){.command = command}, settings, 1);
    }
    if (status == MUSTER_OK)
        status = muster_drain(sweep.muster);
    if (status != MUSTER_OK)
        report(&sweep, status);
    muster_close(sweep.muster);
    return sweep.failures > 0;
}
