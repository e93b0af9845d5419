/* outcomes.c - what must be true of each job when all is over. */
#include <inttypes.h>

#include "model/jobs/deadline.h"
#include "model/jobs/history.h"
#include "model/jobs/job.h"
#include "model/resources/chunks.h"
#include "sim/sim.h"

static void check_run(const struct state *state, const JobRecord *job, struct bill *bill)
{
    /* Its script may have begun by the time that its other node fails to launch it. */
    bool may_notice =
        sim.nodes_may_fail || same(job->qos, "low") ||
        (sim.launches_have_failed && (count_parts(job->needs) > 1 || job->needs->unit));

    if (job->spec->deadline_ms && job->attempt->started_ms > job->spec->deadline_ms)
        violation("job %" PRIu64 " has started after its deadline", job_number(job->id));
    if (job->failed_launches)
        cover("jobs that a faulty node put back in line");
    if (job->deleted || has_missed_deadline(job))
        cover(job->deleted ? "jobs deleted" : "jobs that missed their deadline");
    else if (job->attempt->ending->cause == ENDING__CAUSE__EXITED
                 ? job->attempt->ending->exit_status != planned_status_of(job->id)
                 : job->spec->rerunnable)
        violation("job %" PRIu64 " has the wrong ending", job_number(job->id));
    else if (!may_notice && ((run_count(job) != 1 && !same(job->queue, REQUEUED_QUEUE)) ||
                             job->attempt->ending->cause != ENDING__CAUSE__EXITED))
        violation("job %" PRIu64 " noticed a fault, though no node has failed",
                  job_number(job->id));
    if (check_records(state, job) != job->charged_core_seconds)
        violation("an attempt of job %" PRIu64 " was not charged once", job_number(job->id));
    bill->jobs += job->attempt->ending && job->attempt->n_awaited == 0;
    bill->core_seconds += job->charged_core_seconds;
}

/* Returns whether it held. */
static bool check_dependency(const struct state *state, const JobRecord *job)
{
    JobRecord *other = history_load(state, (uint64_t)number_after(job->spec->depend, ":"));
    bool holds = starts_with(job->spec->depend, "afterany") || fate_of(other) == SUCCEEDED;

    if (job->attempt->started_ms
            ? !holds || job->attempt->started_ms < other->ended_ms
            : holds && !job->deleted && !has_missed_deadline(job) && !job->attempt->ending)
        violation("job %" PRIu64 " has not kept to its dependency", job->id);
    cover(holds ? "dependencies that held" : "dependencies that could not");
    wire_free(other);
    return holds;
}

void check_finished_job(const struct state *state, const JobRecord *job, struct bill *bill)
{
    if (*job->spec->depend && !check_dependency(state, job))
        return;
    check_steps(state, job);
    if (!job->array)
        check_run(state, job, bill);
    for (int64_t index = 0; job->array && index < ARRAY_SIZE; index++) {
        JobRecord *element = history_load(state, element_id(job->id, index));

        if (element)
            check_run(state, element, bill);
        else if (!job->deleted && !has_missed_deadline(job))
            violation("an element of %" PRIu64 " never ran", job->id);
        wire_free(element);
    }
}
