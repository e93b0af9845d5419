/* time_fields.c - a job's moments and spans. */
#include <inttypes.h>
#include <sys/param.h>

#include "base/clock.h"
#include "dialect/slurm/job_fields.h"
#include "dialect/slurm/job_state.h"
#include "dialect/slurm/spelling.h"

#define MOMENT(function, time_ms)                                                                  \
    JOB_FIELD(function)                                                                            \
    {                                                                                              \
        if (time_ms)                                                                               \
            display_moment(to, time_ms, display);                                                  \
    }
#define SPAN(function, is_set, seconds, in_full)                                                   \
    JOB_FIELD(function)                                                                            \
    {                                                                                              \
        if (is_set)                                                                                \
            display_span(to, seconds, in_full, display);                                           \
    }

/* Nothing records when a hold or a dependency has ended. */
static int64_t eligible_ms(const struct muster_job *job)
{
    bool is_barred = job->state == MUSTER_HELD || (job->state == MUSTER_FINISHED && !job->nodes);

    return is_barred ? job->spec->not_before_ms : MAX(job->submitted_ms, job->spec->not_before_ms);
}

static int64_t start_or_estimate_ms(const struct muster_job *job)
{
    if (!is_pending(job))
        return job->started_ms;
    return job->estimated_start_ms ? job->estimated_start_ms : job->spec->not_before_ms;
}

static int64_t expected_end_ms(const struct muster_job *job)
{
    if (job->ended_ms || !job->spec->walltime_s || !start_or_estimate_ms(job))
        return job->ended_ms;
    return start_or_estimate_ms(job) + job->suspended_ms + 1000 * job->spec->walltime_s;
}

static int64_t elapsed_s(const struct muster_job *job)
{
    return job->elapsed_ms / 1000;
}

static int64_t waited_s(const struct muster_job *job)
{
    int64_t until_ms = is_pending(job) ? wall_ms() : job->nodes ? job->started_ms : job->ended_ms;

    return MAX(until_ms - job->submitted_ms, 0) / 1000;
}

/* clang-format off */
MOMENT(field_submit_time, job->submitted_ms)
MOMENT(field_eligible_time, eligible_ms(job))
MOMENT(field_start_time, job->started_ms)
MOMENT(field_start_or_estimate, start_or_estimate_ms(job))
MOMENT(field_end_time, job->ended_ms)
MOMENT(field_expected_end, expected_end_ms(job))
MOMENT(field_deadline, job->spec->deadline_ms)

SPAN(field_time_used, true, elapsed_s(job), false)
SPAN(field_time_limit, job->spec->walltime_s, job->spec->walltime_s, false)
SPAN(field_time_left, job->spec->walltime_s, MAX(job->spec->walltime_s - elapsed_s(job), 0), false)
SPAN(field_elapsed, true, elapsed_s(job), true)
SPAN(field_full_time_limit, job->spec->walltime_s, job->spec->walltime_s, true)
SPAN(field_least_time, job->spec->min_walltime_s, job->spec->min_walltime_s, true)
SPAN(field_cpu_time, true, elapsed_s(job) * job->ncpus, true)
SPAN(field_suspended, true, job->suspended_ms / 1000, true)
SPAN(field_waited, true, waited_s(job), true)
SPAN(field_cpu_waited, true, waited_s(job) * job->ncpus, true)

JOB_NUMBER(field_elapsed_seconds, elapsed_s(job))
JOB_NUMBER(field_cpu_seconds, elapsed_s(job) * job->ncpus)
JOB_NUMBER(field_waited_seconds, waited_s(job))
JOB_NUMBER(field_cpu_waited_seconds, waited_s(job) * job->ncpus)
JOB_COUNT(field_limit_minutes, (job->spec->walltime_s + 59) / 60)
/* clang-format on */

JOB_FIELD(field_total_cpu)
{
    int64_t ms = job->array ? 0 : job->cput_ms;

    if (ms >= HOUR_MS || ms % 1000 == 0 || display->is_raw)
        display_span(to, ms / 1000, true, display);
    else
        text_printf(to, "%02d:%02d.%03d", (int)(ms / 60000), (int)(ms / 1000 % 60),
                    (int)(ms % 1000));
}
