/* sacct_trace.c - a workload log as `sacct --parsable2` prints it, with its header. */

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "base/alloc.h"
#include "base/units.h"
#include "base/words.h"
#include "dialect/slurm/spelling.h"
#include "replay/trace.h"

enum {
    MAX_COLUMNS = 200
};

enum sacct_column {
    JOB_ID,
    SUBMIT,
    START,
    END,
    NCPUS,
    ELIGIBLE,
    TIME_LIMIT,
    NODES,
    TRES,
    USER,
    GROUP,
    ACCOUNT,
    PARTITION,
    QOS,
    COLUMN_COUNT
};

/* Those up to NCPUS must be there. */
static const char *const headers[COLUMN_COUNT] = {
    "JobID,JobIDRaw",    "Submit",    "Start", "End",   "NCPUS,AllocCPUS", "Eligible",  "Timelimit",
    "NNodes,AllocNodes", "AllocTRES", "User",  "Group", "Account",         "Partition", "QOS"};

struct sacct_layout {
    size_t place[COLUMN_COUNT]; /* from 1 */
    size_t width;
};

/* The first cell stands for the columns that are not there. */
static size_t cut_cells(char *line, const char **cells)
{
    size_t count = 0;

    for (cells[0] = ""; line && count < MAX_COLUMNS;)
        cells[++count] = trim(strsep(&line, "|"));
    return count;
}

static bool read_header(struct sacct_layout *layout, char *line, struct error *error)
{
    const char *cells[1 + MAX_COLUMNS];

    layout->width = cut_cells(line, cells);
    for (size_t column = 0; column < COLUMN_COUNT; column++) {
        for (size_t i = 1; i <= layout->width; i++)
            if (list_names(headers[column], "", cells[i]))
                layout->place[column] = i;
        if (column <= NCPUS && !layout->place[column])
            return fail(
                error,
                "there is no column %.*s; `muster simulate --help` has the command for sacct",
                (int)strcspn(headers[column], ","), headers[column]);
    }
    return true;
}

/* Seconds since 1970, or -1 for one that has not come. */
static bool read_moment(const char *text, int64_t *seconds, struct error *error)
{
    struct tm date = {.tm_isdst = -1};
    const char *end = strptime(text, "%FT%T", &date);

    *seconds = end && !*end ? mktime(&date) : -1;
    return *seconds >= 0 || !*text || list_names("Unknown,None", "", text) ||
           parse_integer(text, 0, 2 * MAX_DURATION_S, seconds, error) ||
           fail(
               error,
               "\"%.40s\" is no time like 2030-01-31T16:00:00; run sacct without SLURM_TIME_FORMAT",
               text);
}

static void read_tres(const char *list, struct accounted_job *job)
{
    struct error unused;

    EACH_ITEM (item, list) {
        if (starts_with(item.text, "mem="))
            parse_size(item.text + strlen("mem="), &job->mem_bytes, &unused);
        else if (starts_with(item.text, "gres/gpu="))
            parse_count(item.text + strlen("gres/gpu="), 0, &job->ngpus, &unused);
    }
}

/* A job arrives when it became eligible, since the log has no holds or dependencies. */
static bool read_row(const char *const *row, size_t line, int64_t ncpus, struct trace *trace,
                     struct error *error)
{
    struct accounted_job accounted = {row[USER], row[GROUP], row[ACCOUNT], row[PARTITION],
                                      row[QOS]};
    struct trace_job job = {.number = strtoll(row[JOB_ID], NULL, 10), .line = line};
    int64_t submit_s, eligible_s, start_s, end_s;
    struct error unused;

    if (!read_moment(row[SUBMIT], &submit_s, error) ||
        !read_moment(row[ELIGIBLE], &eligible_s, error) ||
        !read_moment(row[START], &start_s, error) || !read_moment(row[END], &end_s, error))
        return false;
    job.submit_s = MIN(MAX(submit_s, eligible_s), start_s);
    job.run_s = start_s >= 0 && end_s >= start_s ? MIN(MAX(end_s - start_s, 1), MAX_DURATION_S) : 0;
    if (!parse_time_limit(row[TIME_LIMIT], &job.requested_s, &unused) || job.requested_s == 0)
        job.requested_s = job.run_s;
    if (!parse_count(row[NCPUS], 0, &job.ncpus, &unused))
        return fail(error, "\"%.40s\" is no count of CPUs; give sacct the option --noconvert",
                    row[NCPUS]);
    parse_count(row[NODES], 0, &accounted.nodes, &unused);
    read_tres(row[TRES], &accounted);
    accounted.real_wait_s = start_s - job.submit_s;
    job.accounted = NEW(struct accounted_job);
    *job.accounted = accounted;
    trace_add(trace, job, ncpus);
    return true;
}

static bool read_line(struct sacct_layout *layout, char *line, size_t number, int64_t ncpus,
                      struct trace *trace, struct error *error)
{
    const char *cells[1 + MAX_COLUMNS], *row[COLUMN_COUNT];

    if (strstr(line, NO_BREAK_SPACE))
        return fail(error, RETYPE_SPACES);
    if (!layout->width)
        return read_header(layout, line, error);
    if (cut_cells(line, cells) != layout->width)
        return fail(
            error,
            "it has not the header's %zu columns; leave out JobName and others that may hold a |",
            layout->width);
    for (size_t column = 0; column < COLUMN_COUNT; column++)
        row[column] = cells[layout->place[column]];
    /* Steps are left out, and so is the header of a second listing. */
    return strchr(row[JOB_ID], '.') || same_ignoring_case(row[SUBMIT], "Submit") ||
           read_row(row, number, ncpus, trace, error);
}

bool read_sacct_rows(char *text, int64_t ncpus, struct trace *trace, struct error *error)
{
    struct sacct_layout layout = {0};
    int64_t first_s = INT64_MAX;

    for (size_t number = 1; text; number++) {
        char *line = trim(strsep(&text, "\n"));

        if (*line && !read_line(&layout, line, number, ncpus, trace, error))
            return fail(error, "line %zu: %s", number, error->text);
    }
    for (size_t i = 0; i < trace->count; i++)
        first_s = MIN(first_s, trace->jobs[i].submit_s);
    for (size_t i = 0; i < trace->count; i++)
        trace->jobs[i].submit_s -= first_s;
    return true;
}
