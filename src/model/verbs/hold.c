/* hold.c - keep a waiting job from starting, and let it go again. */
#include <string.h>

#include "model/jobs/job.h"
#include "model/policy/access.h"
#include "model/verbs/verbs.h"

struct outcome hold_job(struct state *state, const Caller *caller, const HoldJob *request)
{
    struct job *job;
    int64_t holds = 0;
    struct outcome outcome = job_find(state, request->job, &job);

    if (!refused(&outcome))
        outcome = require_owner(state, caller, record_of(job));
    if (!refused(&outcome))
        outcome = holds_parse(request->holds, &holds);
    if (!refused(&outcome))
        outcome = holds_permitted(state, caller, holds);
    if (refused(&outcome))
        return outcome;

    JobRecord *record = record_of(job);
    bool adds = !request->release && holds;

    record->holds = request->release ? record->holds & ~holds : record->holds | holds;
    add_milestone(
        state, record,
        PHRASE_OF(request->release ? PHRASE__CODE__HOLDS_RELEASED : PHRASE__CODE__HOLDS_SET,
                  WORD(holds_letters(holds).text), CALLER(caller)));
    if (job_holds_resources(record)) {
        job_save(state, job);
        return adds ? done_but("job %s runs on; the hold counts only if it is requeued",
                               job_name(state, job->id).text)
                    : done();
    }
    if (adds)
        SET_PHRASE(state, record, note, PHRASE(HELD_BY, CALLER(caller)));
    else if (record->state == JOB_STATE__HELD && !record->holds)
        SET_PHRASE(state, record, note, NULL);
    job_wait(state, job);
    if (request->release && record->holds)
        return done_but("job %s still has the hold \"%s\"; name that to release it",
                        job_name(state, job->id).text, holds_letters(record->holds).text);
    return done();
}
