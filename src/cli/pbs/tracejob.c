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

static enum muster_status trace_one(struct muster *muster, const char *job, const void *unused)
{
    (void)unused;
    return muster_why(muster, job, print_trace, NULL);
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
    return for_each_job(muster, argv + optind, trace_one, NULL);
}

const struct command tracejob = {
    "tracejob",
    "usage: tracejob JOB...\nPrints what has happened to each, for as long as it is in history.\n",
    run};
