#include "model/state/job_state.h"

#include <sys/param.h>

#include "model/state/index_range.h"

bool job_holds_cpus(const JobRecord *job)
{
    return job->state == JOB_STATE__RUNNING || job->state == JOB_STATE__EXITING;
}

bool job_holds_resources(const JobRecord *job)
{
    return job_holds_cpus(job) || job->state == JOB_STATE__SUSPENDED;
}

int64_t job_elapsed_ms(const JobRecord *job, int64_t now_ms)
{
    int64_t until_ms = job->state == JOB_STATE__SUSPENDED ? job->moved_ms : now_ms;

    return job->attempt->n_awaited
               ? 0
               : until_ms - job->attempt->started_ms - job->attempt->suspended_ms;
}

int64_t job_deadline_ms(const JobRecord *job, int64_t start_ms)
{
    return job->walltime_s ? start_ms + 1000 * job->walltime_s : NEVER;
}

int jobs_by_end(const void *left, const void *right)
{
    const struct job *a = left;
    const struct job *b = right;

    return a->end_ms != b->end_ms ? COMPARE(a->end_ms, b->end_ms) : COMPARE(a->id, b->id);
}

int64_t job_weight(const JobRecord *job)
{
    return job->array ? ranges_count(RANGES(job->array, pending)) : 1;
}

int64_t array_free_turns(const Array *array)
{
    return array->max_running ? array->max_running - (array->live - array->apart) : INT64_MAX;
}

int64_t job_startable(const JobRecord *job)
{
    const Array *array = job->array;

    return array && array->max_running ? MIN(job_weight(job), MAX(array_free_turns(array), 0))
                                       : job_weight(job);
}

const char *deleter_of(const JobRecord *job)
{
    const Phrase *note = job->note_phrase;

    return job->deleted && note && note->code == PHRASE__CODE__DELETED_BY ? note->terms[0]->word
                                                                          : "";
}
