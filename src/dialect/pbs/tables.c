#include "dialect/pbs/tables.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "dialect/values.h"

#define NONE " -- "

/* A cell that had to be cut ends with a star. */
static void print_cell(FILE *to, const char *text, int width, int gap)
{
    int kept = (int)strnlen(text, (size_t)width + 1);
    bool cut = kept > width;

    if (cut)
        for (kept = width - 1; kept > 0 && (text[kept] & 0xc0) == 0x80;)
            kept--; /* not in the middle of a character */
    fprintf(to, "%.*s%-*s", kept, text, width - kept + gap, cut ? "*" : "");
}

/* Only the cluster's name is ever cut from an id. A number that is too long widens its line. */
static void print_id(FILE *to, const char *id, int width)
{
    print_cell(to, id, MAX(width, (int)strcspn(id, ".") + 1), 1);
}

/* Of an array its finished elements, and of another job its CPU time or else its walltime. */
static struct shown percent_done(const struct muster_object *job)
{
    const char *counts = text_of(job, "array_state_count", "");
    bool has_cput = muster_get(job, "Resource_List.cput");
    int64_t all = number_of(job, has_cput ? "Resource_List.cput" : "Resource_List.walltime", 0);
    int64_t done = number_of(job, has_cput ? "resources_used.cput" : "resources_used.walltime", -1);

    if (*counts) {
        all = done = number_after(counts, "Expired:");
        EACH_ITEM (label, "Queued:,Running:,Exiting:")
            all += number_after(counts, label.text);
    }
    return all && done >= 0 ? show_integer(100 * done / all) : (struct shown){"--"};
}

static void print_job(FILE *to, struct qstat_table *table, const struct muster_object *job)
{
    int width = table->wide ? 15 : 16;

    print_id(to, job->name, table->wide ? 30 : 17);
    print_cell(to, text_of(job, "Job_Name", ""), width, 1);
    print_cell(to, text_of(job, "euser", ""), width, 2);
    fprintf(to, "%8s %s ",
            table->percentages ? percent_done(job).text : text_of(job, "resources_used.cput", "0"),
            text_of(job, "job_state", "?"));
    print_cell(to, text_of(job, "queue", ""), width, 0);
    fputc('\n', to);
}

/* At most four digits, rounded up into a larger unit if need be. */
static struct shown short_size(const struct muster_value *size)
{
    int64_t bytes = size ? size->number : 0;

    if (!size)
        return (struct shown){NONE};
    for (int64_t unit = KIB; strspn(show_size(bytes).text, DIGITS) > 4; unit *= KIB)
        bytes = (bytes + unit - 1) / unit * unit;
    return show_size(bytes);
}

/* Five characters, which say less the further off it is: "15:34", "We 15", "Feb", "2031". */
static struct shown short_time(const struct muster_value *value, bool wide)
{
    struct shown shown = {NONE};
    time_t now = time(NULL);
    time_t then = value ? value->number / 1000 : 0;
    struct tm today, day;

    if (!value || !localtime_r(&now, &today) || !localtime_r(&then, &day))
        return shown;
    if (wide)
        strftime(shown.text, sizeof shown.text, "%a %b %d %Y %R", &day);
    else if (day.tm_year == today.tm_year && day.tm_yday == today.tm_yday)
        strftime(shown.text, sizeof shown.text, "%R", &day);
    else if (then - now < 6 * DAY_MS / 1000 &&
             strftime(shown.text, sizeof shown.text, "%a%H", &day))
        shown.text[2] = ' ';
    else if (day.tm_year == today.tm_year)
        strftime(shown.text, sizeof shown.text, "%b", &day);
    else
        strftime(shown.text, sizeof shown.text, day.tm_year - today.tm_year <= 5 ? "%Y" : ">5yrs",
                 &day);
    return shown;
}

static void print_alternate_job(FILE *to, struct qstat_table *table,
                                const struct muster_object *job)
{
    bool wide = table->wide;

    print_id(to, job->name, wide ? 30 : 15);
    print_cell(to, text_of(job, "euser", ""), wide ? 15 : 8, 1);
    print_cell(to, text_of(job, "queue", ""), wide ? 15 : 8, 1);
    print_cell(to, text_of(job, "Job_Name", ""), wide ? 15 : 10, 1);
    fprintf(to, "%*s %*s %*s %6s %5.5s %s ", wide ? 8 : 6, text_of(job, "session_id", NONE),
            wide ? 4 : 3, text_of(job, "Resource_List.nodect", NONE), wide ? 5 : 3,
            text_of(job, "Resource_List.ncpus", NONE),
            short_size(muster_get(job, "Resource_List.mem")).text,
            text_of(job, "Resource_List.walltime", NONE), text_of(job, "job_state", "?"));
    if (table->estimates)
        fprintf(to, "%5s", short_time(muster_get(job, "estimated.start_time"), wide).text);
    else
        fprintf(to, "%5.5s", text_of(job, "resources_used.walltime", NONE));
    if (table->nodes)
        fprintf(to, "%s%s", table->one_line ? " " : "\n   ", text_of(job, "exec_host", NONE));
    if (table->comments)
        fprintf(to, "%s%s", table->one_line ? " " : "\n   ", text_of(job, "comment", NONE));
    fputc('\n', to);
}

/* The number after `label` in a value such as "Queued:3 Held:0". */
static long long count_in(const struct muster_object *object, const char *name, const char *label)
{
    return number_after(text_of(object, name, ""), label);
}

static long long most_running(const struct muster_object *object)
{
    return count_in(object, "max_run", "[o:PBS_ALL=");
}

static void print_counts(FILE *to, const struct muster_object *object)
{
    static const char *const states[] = {
        "Queued:", "Running:", "Held:", "Waiting:", "Transit:", "Exiting:"};

    ARRAY_EACH (state, states)
        fprintf(to, " %5lld", count_in(object, "state_count", *state));
}

static const char *yes_or_no(const struct muster_object *object, const char *name)
{
    return same(text_of(object, name, ""), "True") ? "yes" : "no";
}

static void print_queue(FILE *to, struct qstat_table *table, const struct muster_object *queue)
{
    (void)table;
    print_cell(to, queue->name, 16, 1);
    fprintf(to, "%5lld %5s %3s %3s", most_running(queue), text_of(queue, "total_jobs", "0"),
            yes_or_no(queue, "enabled"), yes_or_no(queue, "started"));
    print_counts(to, queue);
    fprintf(to, " %-4.4s\n", text_of(queue, "queue_type", ""));
}

static void print_server(FILE *to, struct qstat_table *table, const struct muster_object *server)
{
    (void)table;
    print_cell(to, server->name, 16, 1);
    fprintf(to, "%5lld %5s", most_running(server), text_of(server, "total_jobs", "0"));
    print_counts(to, server);
    fprintf(to, " %-10s\n", text_of(server, "server_state", ""));
}

static void print_queue_limits(FILE *to, struct qstat_table *table,
                               const struct muster_object *queue)
{
    long long running = count_in(queue, "state_count", "Running:");
    long long queued = strtoll(text_of(queue, "total_jobs", "0"), NULL, 10) - running;

    print_cell(to, queue->name, 16, 1);
    fprintf(to, "%6s %8s %8s %4s %5lld %5lld %4s   %c %c\n",
            short_size(muster_get(queue, "resources_max.mem")).text,
            text_of(queue, "resources_max.cput", "   --   "),
            text_of(queue, "resources_max.walltime", "   --   "),
            text_of(queue, "resources_max.nodect", NONE), running, queued,
            most_running(queue) ? show_integer(most_running(queue)).text : "--",
            *yes_or_no(queue, "enabled") == 'y' ? 'E' : 'D',
            *yes_or_no(queue, "started") == 'y' ? 'R' : 'S');
    table->running += running;
    table->queued += queued;
}

static const struct {
    void (*print_row)(FILE *to, struct qstat_table *table, const struct muster_object *object);
    const char *heading, *wide_heading;
} layouts[] = {
    [JOBS] = {print_job,
              "Job id            Name             User              Time Use S Queue\n"
              "----------------  ---------------- ----------------  -------- - -----\n",
              "Job id                         Name            User             Time Use S Queue\n"
              "-----------------------------  --------------- ---------------  -------- - "
              "---------------\n"},
    [JOBS_ALTERNATE] =
        {print_alternate_job,
         "Job ID          Username Queue    Jobname    SessID NDS TSK Memory Time  S Time\n"
         "--------------- -------- -------- ---------- ------ --- --- ------ ----- - -----\n",
         "Job ID                         Username        Queue           Jobname         SessID   "
         "NDS  TSK   Memory Time  S Time\n"
         "------------------------------ --------------- --------------- --------------- -------- "
         "---- ----- ------ ----- - -----\n"},
    [QUEUES] = {print_queue,
                "Queue              Max   Tot Ena Str   Que   Run   Hld   Wat   Trn   Ext Type\n"
                "---------------- ----- ----- --- --- ----- ----- ----- ----- ----- ----- ----\n"},
    [QUEUE_LIMITS] = {print_queue_limits,
                      "Queue            Memory CPU Time Walltime Node   Run   Que   Lm  State\n"
                      "---------------- ------ -------- -------- ---- ----- ----- ----  -----\n"},
    [SERVERS] = {print_server,
                 "Server             Max   Tot   Que   Run   Hld   Wat   Trn   Ext Status\n"
                 "---------------- ----- ----- ----- ----- ----- ----- ----- ----- -----------\n"},
};

static void print_heading(FILE *to, const struct qstat_table *table)
{
    const char *wide_heading = table->wide ? layouts[table->layout].wide_heading : NULL;
    int indent = table->wide ? 99 : 60;

    if (table->layout == QUEUE_LIMITS)
        fprintf(to, "\nserver: %s\n\n", table->server);
    if (table->layout == JOBS_ALTERNATE) {
        fprintf(to, "\n%s: \n", table->server);
        if (table->estimates)
            fprintf(to, "%*sEst\n", indent + 15, "");
        fprintf(to, "%*sReq'd  Req'd   %s\n", indent, "", table->estimates ? "Start" : "Elap");
    }

    const char *heading = wide_heading ? wide_heading : layouts[table->layout].heading;
    const char *time = table->percentages ? strstr(heading, "Time Use") : NULL;

    if (time)
        fprintf(to, "%.*s  %% done%s", (int)(time - heading), heading, time + strlen("Time Use"));
    else
        fputs(heading, to);
}

void table_add(FILE *to, struct qstat_table *table, const struct muster_object *object)
{
    if (!table->begun)
        print_heading(to, table);
    table->begun = true;
    layouts[table->layout].print_row(to, table, object);
}

void table_end(FILE *to, const struct qstat_table *table)
{
    if (table->begun && table->layout == QUEUE_LIMITS)
        fprintf(to, "%47s----- -----\n%47s%5lld %5lld\n", "", "", table->running, table->queued);
}
