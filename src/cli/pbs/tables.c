#include "cli/pbs/tables.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/pbs/show.h"

#define NONE " -- "

/* A cell that had to be cut ends with a star. */
static void print_cell(const char *text, int width, int gap)
{
    int kept = (int)strnlen(text, (size_t)width + 1);
    bool cut = kept > width;

    if (cut)
        for (kept = width - 1; kept > 0 && (text[kept] & 0xc0) == 0x80;)
            kept--; /* not in the middle of a character */
    printf("%.*s%-*s", kept, text, width - kept + gap, cut ? "*" : "");
}

static void print_job(const struct muster_object *job)
{
    print_cell(job->name, 17, 1);
    print_cell(text_of(job, "Job_Name", ""), 16, 1);
    print_cell(text_of(job, "euser", ""), 16, 2);
    printf("%8s %s ", text_of(job, "resources_used.cput", "0"), text_of(job, "job_state", "?"));
    print_cell(text_of(job, "queue", ""), 16, 0);
    putchar('\n');
}

/* At most four digits, rounded up into a larger unit if need be. */
static struct shown short_size(const struct muster_value *size)
{
    int64_t bytes = size ? size->number : 0;

    for (int64_t unit = KIB; strspn(show_size(bytes).text, "0123456789") > 4; unit *= KIB)
        bytes = (bytes + unit - 1) / unit * unit;
    return show_size(bytes);
}

static void print_alternate_job(const struct muster_object *job)
{
    print_cell(job->name, 15, 1);
    print_cell(text_of(job, "euser", ""), 8, 1);
    print_cell(text_of(job, "queue", ""), 8, 1);
    print_cell(text_of(job, "Job_Name", ""), 10, 1);
    printf("%6s %3s %3s %6s %5.5s %s %5.5s\n", NONE, text_of(job, "Resource_List.nodect", NONE),
           text_of(job, "Resource_List.ncpus", NONE),
           short_size(muster_get(job, "Resource_List.mem")).text,
           text_of(job, "Resource_List.walltime", NONE), text_of(job, "job_state", "?"),
           text_of(job, "resources_used.walltime", NONE));
}

static void print_counts(const struct muster_object *object)
{
    static const char *const states[] = {
        "Queued:", "Running:", "Held:", "Waiting:", "Transit:", "Exiting:", NULL};

    for (const char *const *state = states; *state; state++) {
        const char *found = strstr(text_of(object, "state_count", ""), *state);

        printf(" %5lld", found ? strtoll(found + strlen(*state), NULL, 10) : 0);
    }
}

static const char *yes_or_no(const struct muster_object *object, const char *name)
{
    return same(text_of(object, name, ""), "True") ? "yes" : "no";
}

static void print_queue(const struct muster_object *queue)
{
    print_cell(queue->name, 16, 1);
    printf("%5d %5s %3s %3s", 0, text_of(queue, "total_jobs", "0"), yes_or_no(queue, "enabled"),
           yes_or_no(queue, "started"));
    print_counts(queue);
    printf(" %-4.4s\n", text_of(queue, "queue_type", ""));
}

static void print_server(const struct muster_object *server)
{
    print_cell(server->name, 16, 1);
    printf("%5d %5s", 0, text_of(server, "total_jobs", "0"));
    print_counts(server);
    printf(" %-10s\n", text_of(server, "server_state", ""));
}

const struct layout job_layout = {
    "Job id            Name             User              Time Use S Queue\n"
    "----------------  ---------------- ----------------  -------- - -----\n",
    print_job,
};

const struct layout alternate_job_layout = {
    "                                                            Req'd  Req'd   Elap\n"
    "Job ID          Username Queue    Jobname    SessID NDS TSK Memory Time  S Time\n"
    "--------------- -------- -------- ---------- ------ --- --- ------ ----- - -----\n",
    print_alternate_job,
};

const struct layout queue_layout = {
    "Queue              Max   Tot Ena Str   Que   Run   Hld   Wat   Trn   Ext Type\n"
    "---------------- ----- ----- --- --- ----- ----- ----- ----- ----- ----- ----\n",
    print_queue,
};

const struct layout server_layout = {
    "Server             Max   Tot   Que   Run   Hld   Wat   Trn   Ext Status\n"
    "---------------- ----- ----- ----- ----- ----- ----- ----- ----- -----------\n",
    print_server,
};
