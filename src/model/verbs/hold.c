/* hold.c - keep a waiting job from starting, and let it go again. */
#include <string.h>

#include "model/jobs/element_split.h"
#include "model/jobs/job.h"
#include "model/policy/access.h"
#include "model/verbs/verbs.h"

static struct outcome set_holds(struct state *state, const Caller *caller, struct job *job,
                                int64_t holds, bool releases)
{
    JobRecord *record = record_of(job);
    bool adds = !releases && holds;

    record->holds = releases ? record->holds & ~holds : record->holds | holds;
    add_milestone(state, record,
                  PHRASE_OF(releases ? PHRASE__CODE__HOLDS_RELEASED : PHRASE__CODE__HOLDS_SET,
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
    if (releases && record->holds)
        return done_but("job %s still has the hold \"%s\"; name that to release it",
                        job_name(state, job->id).text, holds_letters(record->holds).text);
    return done();
}

struct outcome hold_job(struct state *state, const Caller *caller, const HoldJob *request)
{
    struct job *job;
    int64_t holds = 0;
    bool is_first_slice = state->slice.element == 0;
    struct outcome outcome = job_find_to_change(state, caller, request->job, &job);

    if (!refused(&outcome))
        outcome = holds_parse(request->holds, &holds);
    if (!refused(&outcome))
        outcome = holds_permitted(state, caller, holds);
    if (refused(&outcome))
        return outcome;
    if (is_first_slice)
        outcome = set_holds(state, caller, job, holds, request->release);
    for (struct job *element;
         record_of(job)->array && (element = next_unstarted_in_slice(state, job->id));)
        set_holds(state, caller, element, holds, request->release);
    return outcome;
}
