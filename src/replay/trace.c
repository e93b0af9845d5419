#include "replay/trace.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/tree.h"
#include "base/units.h"
#include "base/words.h"

#define BLANKS " \t"
#define MAX_TRACE_BYTES ((size_t)4 << 30)
#define MAX_FIELD 1e15

/* As the format numbers them. */
enum swf_field {
    JOB_NUMBER = 1,
    SUBMIT_TIME = 2,
    RUN_TIME = 4,
    PROCESSORS = 5,
    REQUESTED_PROCESSORS = 8,
    REQUESTED_TIME = 9,
    USER = 12,
    GROUP = 13,
    FIELD_COUNT = 18,
};

static bool read_fields(char *line, int64_t *fields, struct error *error)
{
    int count = 0;

    for (char *word = strtok_r(line, BLANKS, &line); word && *word != ';';
         word = strtok_r(NULL, BLANKS, &line)) {
        char *end;
        double value = (double)strtoll(word, &end, 10);

        if (*end)
            value = strtod(word, &end); /* which is slow, and seldom needed */
        if (*end || !(fabs(value) < MAX_FIELD))
            return fail(error,
                        "\"%.40s\" is not a number; fields are plain numbers between blanks, and a "
                        "comment begins with ;",
                        word);
        if (++count <= FIELD_COUNT)
            fields[count] = (int64_t)(value > 0 ? ceil(value) : floor(value));
    }
    if (count != FIELD_COUNT)
        return fail(error, "it has %d field%s, and a row has %d; write -1 for what is not known",
                    count, plural(count), FIELD_COUNT);
    if (fields[SUBMIT_TIME] > MAX_DURATION_S || fields[RUN_TIME] > MAX_DURATION_S)
        return fail(error, "a time is over 100 years; times are in seconds");
    return true;
}

void trace_add(struct trace *trace, struct trace_job job, int64_t ncpus)
{
    job.run_s = MIN(job.run_s, job.requested_s);
    job.start_s = job.end_s = -1;

    enum skip skip = job.run_s <= 0      ? NO_RUN_TIME
                     : job.ncpus <= 0    ? NO_PROCESSORS
                     : job.ncpus > ncpus ? TOO_MANY_PROCESSORS
                     : job.submit_s < 0  ? NO_SUBMIT_TIME
                                         : SKIP_COUNT;

    if (skip == SKIP_COUNT) {
        APPEND(trace->jobs, trace->count, job);
    } else {
        trace->skipped[skip]++;
        free(job.accounted);
    }
}

void trace_free(struct trace *trace)
{
    for (size_t i = 0; i < trace->count; i++)
        free(trace->jobs[i].accounted);
    free(trace->jobs);
    free(trace->text);
}

static void add_row(struct trace *trace, const int64_t *fields, size_t line, int64_t ncpus)
{
    struct trace_job job = {
        .number = fields[JOB_NUMBER],
        .submit_s = fields[SUBMIT_TIME],
        .requested_s =
            MIN(fields[fields[REQUESTED_TIME] > 0 ? REQUESTED_TIME : RUN_TIME], MAX_DURATION_S),
        .ncpus = fields[fields[PROCESSORS] > 0 ? PROCESSORS : REQUESTED_PROCESSORS],
        .user = fields[USER],
        .group = fields[GROUP],
        .line = line,

    };

    job.run_s = fields[RUN_TIME];
    trace_add(trace, job, ncpus);
}

static int by_arrival(const void *left, const void *right)
{
    const struct trace_job *a = left;
    const struct trace_job *b = right;

    return a->submit_s != b->submit_s ? COMPARE(a->submit_s, b->submit_s)
                                      : COMPARE(a->line, b->line);
}

static bool read_rows(char *rest, const char *path, int64_t ncpus, struct trace *trace,
                      struct error *error)
{
    int64_t fields[1 + FIELD_COUNT];

    for (size_t number = 1; rest; number++) {
        char *line = trim(strsep(&rest, "\n"));

        if (!*line || *line == ';' || *line == '#')
            continue;
        if (strstr(line, NO_BREAK_SPACE))
            return fail(error, "%s, line %zu: " RETYPE_SPACES, path, number);
        if (!read_fields(line, fields, error))
            return fail(error, "%s, line %zu: %s", path, number, error->text);
        add_row(trace, fields, number, ncpus);
    }
    return true;
}

bool trace_read(const char *path, int64_t ncpus, struct trace *trace, struct error *error)
{
    struct text content = {0};
    bool ok =
        read_file(path, MAX_TRACE_BYTES, &content, error) &&
        (strlen(content.data) == content.size ||
         fail(error, "%s is not plain text; unpack it if it is compressed, or save it as UTF-8",
              path));

    *trace = (struct trace){0};
    text_to_unix(&content);

    const char *first = text_string(&content) + strspn(text_string(&content), BLANKS "\n");

    if (ok && isalpha((unsigned char)*first) && first[strcspn(first, "|\n")] == '|') {
        trace->text = text_take(&content);
        ok = read_sacct_rows(trace->text, ncpus, trace, error) ||
             fail(error, "%s, %s", path, error->text);
    } else if (ok && strncasecmp(first, "JobID", strlen("JobID")) == 0) {
        ok = fail(error, "%s is in columns; give sacct the option --parsable2", path);
    } else {
        ok = ok && read_rows(content.data, path, ncpus, trace, error);
    }
    for (size_t i = 1; i < trace->count; i++)
        if (trace->jobs[i].submit_s < trace->jobs[i - 1].submit_s)
            qsort(trace->jobs, trace->count, sizeof *trace->jobs, by_arrival);
    text_free(&content);
    return ok;
}
