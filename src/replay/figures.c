#include "replay/figures.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "base/tree.h"

enum {
    SLOWDOWN_BOUND_S = 10 /* a shorter job counts as this long, lest it swamp the mean */
};

struct figures figures_of(const struct trace *trace, int64_t ncpus, int64_t leaf_cpus)
{
    uint64_t *waits = NEW_ARRAY(uint64_t, trace->count);
    struct figures figures = {0};
    int64_t first_s = INT64_MAX;
    int64_t last_s = 0, leaves = 0, least_leaves = 0;
    double core_seconds = 0;

    for (size_t i = 0; i < trace->count; i++) {
        const struct trace_job *job = &trace->jobs[i];

        if (job->end_s < 0)
            continue;
        waits[figures.jobs++] = (uint64_t)(job->start_s - job->submit_s);
        figures.mean_wait_s += (double)(job->start_s - job->submit_s);
        figures.mean_bounded_slowdown += MAX(1, (double)(job->end_s - job->submit_s) /
                                                    (double)MAX(job->run_s, SLOWDOWN_BOUND_S));
        core_seconds += (double)job->ncpus * (double)job->run_s;
        leaves += job->leaves;
        least_leaves += leaf_cpus ? howmany(job->ncpus, leaf_cpus) : 0;
        first_s = MIN(first_s, job->submit_s);
        last_s = MAX(last_s, job->end_s);
    }
    if (figures.jobs > 0) {
        qsort(waits, figures.jobs, sizeof *waits, by_number);
        figures.makespan_s = last_s - first_s;
        figures.utilization = core_seconds / (double)ncpus / (double)figures.makespan_s;
        figures.mean_wait_s /= (double)figures.jobs;
        figures.p95_wait_s = (int64_t)waits[(95 * figures.jobs + 99) / 100 - 1];
        figures.max_wait_s = (int64_t)waits[figures.jobs - 1];
        figures.mean_bounded_slowdown /= (double)figures.jobs;
        figures.mean_leaves = (double)leaves / (double)figures.jobs;
        figures.mean_least_leaves = (double)least_leaves / (double)figures.jobs;
    }
    free(waits);
    return figures;
}

double greatest_lag(const struct replay_result *result, const struct replay_result *other,
                    int64_t until_s)
{
    int64_t busy = 0, others_busy = 0, lag_s = 0, most_s = 0;
    size_t i = 0, j = 0;

    for (int64_t time_s = 0, next_s; time_s < until_s; time_s = next_s) {
        int64_t own_s = i < result->sample_count ? result->samples[i].time_s : INT64_MAX;
        int64_t others_s = j < other->sample_count ? other->samples[j].time_s : INT64_MAX;

        next_s = MIN(MIN(own_s, others_s), until_s);
        lag_s += (others_busy - busy) * (next_s - time_s);
        most_s = MAX(most_s, lag_s);
        busy = own_s == next_s ? result->samples[i++].busy_cpus : busy;
        others_busy = others_s == next_s ? other->samples[j++].busy_cpus : others_busy;
    }
    return (double)most_s / 3600;
}
