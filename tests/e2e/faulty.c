/* faulty.c - a bug to plant in musterd: it gives each job called "spoilt" another priority. The
 * linker's --wrap puts it in the place of submit_job(). */

#include "model/jobs/job.h"
#include "model/verbs/verbs.h"

__typeof__(submit_job) __wrap_submit_job, __real_submit_job;

struct outcome __wrap_submit_job(struct state *state, const Caller *caller, const Submit *submit)
{
    struct outcome outcome = __real_submit_job(state, caller, submit);
    struct job *job = state_job(state, outcome.job_id);

    if (job && same(record_of(job)->spec->name, "spoilt")) {
        JobRecord *spoilt = wire_copy(record_of(job));

        spoilt->spec->priority = -7;
        job_replace(state, job, spoilt);
    }
    return outcome;
}
