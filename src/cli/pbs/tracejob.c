/* tracejob.c - what has happened to a job, in order. */
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/pbs/pbs.h"

static void print_trace(void *unused, const struct muster_object *job)
{
    const struct muster_value *trace = muster_get(job, "trace");

    (void)unused;
    printf("\nJob: %s\n\n", job->name);
    for (size_t i = 0; i < trace->item_count; i++) {
        char *text;
        time_t seconds = strtoll(trace->items[i], &text, 10) / 1000;
        char date[32] = "";
        struct tm local;

        if (localtime_r(&seconds, &local))
            strftime(date, sizeof date, "%m/%d/%Y %T", &local);
        printf("%s  S   %s\n", date, text);
    }
}

static int trace_all(struct muster *muster, char **jobs)
{
    enum muster_status status = MUSTER_OK;
    int exit_status = 0;

    for (; *jobs && !is_silence(status); jobs++) {
        if (!check_job_id(*jobs))
            exit_status = EXIT_FAILURE;
        else if ((status = muster_why(muster, *jobs, print_trace, NULL)) != MUSTER_OK)
            exit_status = report_job(muster, status, *jobs);
    }
    return exit_status;
}

static int run(struct muster *muster, int argc, char **argv)
{
    for (int option; (option = getopt(argc, argv, "n:w:p:f:c:almsvz")) != -1;) {
        if (option == '?')
            usage_error(&tracejob);
        complain("warning: -%c is ignored: a job's trace is kept with the job, and not in logs",
                 option);
    }
    if (optind == argc)
        usage_error(&tracejob);
    return trace_all(muster, argv + optind);
}

const struct command tracejob = {
    "tracejob",
    "usage: tracejob JOB...\nPrints what has happened to each, for as long as it is in history.\n"
    "example: tracejob 7\n",
    run};
