#include "model/policy/owner_limits.h"

#include <inttypes.h>
#include <sys/param.h>

#include "model/policy/access.h"
#include "model/state/job_id.h"

enum {
    LINUX_SIGCONT = 18 /* `apply` may not depend on the head's own architecture */
};

struct outcome cap_priority(const struct state *state, const Caller *caller, JobRecord *job,
                            int64_t before)
{
    int64_t cap = state->server->max_user_priority;
    int64_t asked = job->spec->priority;
    bool is_operator = caller_is_operator(state, caller);

    if (asked != before)
        job->bump = is_operator && !job->spec->nice ? MAX(asked, 0) : MIN(job->bump, MAX(asked, 0));
    if (is_operator)
        return done();
    job->spec->priority = MIN(asked, MAX(cap, before));
    if (job->spec->nice < 0)
        job->spec->nice = -job->spec->priority;
    if (asked == job->spec->priority)
        return done();
    return done_but("Priority %" PRId64 " is over the server's max_user_priority of %" PRId64
                    ", so the job has %" PRId64 "; an operator can raise it",
                    asked, cap, job->spec->priority);
}

struct outcome check_signal(const struct state *state, const JobRecord *job, int64_t signal)
{
    if (signal != LINUX_SIGCONT || job->state != JOB_STATE__SUSPENDED)
        return done();
    return refuse(STATUS__BAD_STATE,
                  "job %s is suspended, and no signal continues it; it goes on when %s",
                  name_of(state, job).text,
                  job->attempt->paused ? "an operator resumes it" : "its CPUs are free again");
}

void note_rerun(const Caller *caller, JobRecord *job)
{
    job->attempt->rerun_by_owner = same(caller->user, job->owner);
}
