#include "cli/slurm/sacct_filter.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "cli/slurm/selection.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/job_fields.h"
#include "dialect/slurm/job_state.h"
#include "dialect/slurm/spelling.h"

static const struct interval everything = {0, INT64_MAX};

static int64_t read_moment(const struct options *options, const char *name, const char *otherwise)
{
    const char *text = given_or(options, name, otherwise);
    struct error error;
    int64_t time_ms = 0;

    if (text && !parse_moment(text, false, &time_ms, &error))
        note_bad_value(options, name, error.text);
    return time_ms;
}

static struct interval read_counts(const struct options *options, const char *name)
{
    char *copy = copy_string(given_or(options, name, "0"));
    char *most = copy;
    struct interval counts = {0};
    struct error error;

    if (!parse_count(strsep(&most, "-"), 0, &counts.least, &error) ||
        !parse_count(most ? most : copy, counts.least, &counts.most, &error))
        note_bad_value(options, name, error.text);
    free(copy);
    return given(options, name) ? counts : everything;
}

static struct interval read_time_limits(const struct options *options)
{
    const char *least = given(options, "timelimit-min");
    struct interval limits = everything;
    struct error error;

    if (least &&
        !(parse_time_limit(least, &limits.least, &error) &&
          parse_time_limit(given_or(options, "timelimit-max", least), &limits.most, &error)))
        note_bad_value(options, "timelimit-min", error.text);
    return limits;
}

struct sacct_filter sacct_filter_of(const struct options *options)
{
    bool has_ids = given(options, "jobs"), has_end = given(options, "endtime");
    struct sacct_filter filter = {
        options,
        {read_moment(options, "starttime", has_ids ? NULL : "today"),
         has_end ? read_moment(options, "endtime", NULL) + 999 : INT64_MAX},
        read_counts(options, "nnodes"),
        read_counts(options, "ncpus"),
        read_time_limits(options)};

    if (filter.period_ms.least > filter.period_ms.most)
        note_conflict(options, "endtime",
                      "Start time is after end time; give an earlier --starttime");
    if (names_an_end(given_or(options, "state", "")) && !has_ids && !has_end)
        note_difference(options, "state",
                        "with no --endtime, Slurm would look at one moment; this is up to now");
    settle(options);
    return filter;
}

static bool holds(struct interval interval, int64_t number)
{
    return number >= interval.least && number <= interval.most;
}

static bool overlaps(struct interval period, int64_t from_ms, int64_t until_ms)
{
    return from_ms <= period.most && (!until_ms || until_ms >= period.least);
}

/* In a period that was given, a job that has since ended counts as pending or running too. */
static bool passes_by_state(const struct sacct_filter *filter, const struct muster_job *job)
{
    const struct options *options = filter->options;
    const struct slurm_state *state = state_of(job);
    struct interval period = filter->period_ms;
    int64_t waited_until_ms = job->nodes ? job->started_ms : job->ended_ms;

    if (!given(options, "state"))
        return overlaps(period, job->submitted_ms, job->ended_ms);
    if (passes_state(options, state->name, state->code) &&
        (job->ended_ms ? holds(period, job->ended_ms) : job->submitted_ms <= period.most))
        return true;
    if (!given(options, "starttime") && !given(options, "endtime"))
        return false;
    return (passes_state(options, "PENDING", "PD") &&
            overlaps(period, job->submitted_ms, waited_until_ms)) ||
           (passes_state(options, "RUNNING", "R") && job->nodes &&
            overlaps(period, job->started_ms, job->ended_ms));
}

static bool passes_by_group(const struct options *options, const struct muster_job *job)
{
    if (passes_exactly(options, "group", job->spec->group))
        return true;

    char *gid = cell_of(&(struct field){"", field_gid}, job, NULL);
    bool is_wanted = passes_exactly(options, "group", gid);

    free(gid);
    return is_wanted;
}

bool sacct_filter_passes(const struct sacct_filter *filter, const struct muster_job *job)
{
    EACH_ITEM (feature, given_or(filter->options, "constraints", ""))
        if (!strstr(job->spec->constraint, feature.text))
            return false;
    return holds(filter->nodes, job->node_count) && holds(filter->cpus, job->ncpus) &&
           holds(filter->time_limit_s, job->spec->walltime_s) && passes_by_state(filter, job) &&
           passes_by_group(filter->options, job);
}

void sacct_filter_truncate(const struct sacct_filter *filter, struct muster_job *job)
{
    if (!given(filter->options, "truncate") || !job->nodes)
        return;
    job->ended_ms = MIN(job->ended_ms ? job->ended_ms : wall_ms(), filter->period_ms.most);
    job->started_ms = MIN(MAX(job->started_ms, filter->period_ms.least), job->ended_ms);
    job->elapsed_ms = MIN(job->elapsed_ms, job->ended_ms - job->started_ms);
}
