#include "replay/figures.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "base/tree.h"

enum {
    SLOWDOWN_BOUND_S = 10 /* a shorter job counts as this long, lest it swamp the mean */
};

struct figures figures_of(const struct trace *trace, int64_t ncpus)
{
    uint64_t *waits = NEW_ARRAY(uint64_t, trace->count);
    struct figures figures = {0};
    int64_t first_s = INT64_MAX;
    int64_t last_s = 0;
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
    }
    free(waits);
    return figures;
}
