/* adopt.c - take over a job that has waited in another scheduler, with its owner and its turn. */

#include <string.h>
#include <sys/param.h>

#include "base/units.h"
#include "model/jobs/holds.h"
#include "model/policy/access.h"
#include "model/verbs/verbs.h"

static bool is_a_name(const char *text)
{
    return *text && is_printable(text) && strlen(text) <= MAX_USER_LENGTH;
}

struct outcome draft_adopted_job(const struct state *state, const Caller *caller,
                                 const AdoptJob *adoption, const Submit *submit, JobRecord *job)
{
    struct outcome outcome = require_manager(state, caller);
    const Caller *owner = adoption->owner;
    int64_t holds = 0;

    if (!refused(&outcome) && *adoption->holds)
        outcome = holds_parse(adoption->holds, &holds);
    if (refused(&outcome))
        return outcome;
    if (!submit || !owner || !is_a_name(owner->user) || !is_a_name(owner->group) ||
        !is_a_name(owner->host))
        return refuse(STATUS__BAD_REQUEST, "the job's owner needs a name, a group and a host");

    outcome = draft_job(state, owner, submit, job);
    job->holds |= holds;
    job->submitted_ms = MAX(MIN(adoption->submitted_ms, state->server->now_ms), 0);
    job->turn_ms = MAX(MIN(adoption->turn_ms, state->server->now_ms), 0);
    return outcome;
}

/* A manager may change anyone's job, but only root may run a program as anyone. */
struct outcome adopt_job(struct state *state, const Caller *caller, const AdoptJob *adoption)
{
    if (caller->uid != 0)
        return refuse(STATUS__NOT_PERMITTED, "only root may submit a job for another user");

    JobRecord *job = new_job_record();

    return enter_job(state, job, adoption->submit,
                     draft_adopted_job(state, caller, adoption, adoption->submit, job));
}
