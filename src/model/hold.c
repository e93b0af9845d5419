/* hold.c - keep a waiting job from starting, and let it go again. */
#include <string.h>

#include "model/caller.h"
#include "model/job.h"
#include "model/verbs.h"

static const char letters_by_bit[] = "uos";

struct outcome holds_parse(const char *letters, int64_t *holds)
{
    *holds = 0;
    if (same(letters, "n"))
        return done();
    if (!*letters || letters[strspn(letters, letters_by_bit)])
        return refuse(STATUS__BAD_VALUE, "\"%.16s\" is not a list of holds; use u, o, s or n",
                      letters);
    for (int bit = 0; letters_by_bit[bit]; bit++)
        if (strchr(letters, letters_by_bit[bit]))
            *holds |= 1 << bit;
    return done();
}

struct shown holds_letters(int64_t holds)
{
    struct shown shown = {"n"};

    for (int bit = 0, length = 0; letters_by_bit[bit]; bit++)
        if (holds & (1 << bit))
            shown.text[length++] = letters_by_bit[bit];
    return shown;
}

struct outcome holds_permitted(const struct state *state, const Caller *caller, int64_t holds)
{
    if (holds & HOLD_SYSTEM)
        return require_manager(state, caller);
    return holds & HOLD_OTHER ? require_operator(state, caller) : done();
}

struct outcome hold_job(struct state *state, const Caller *caller, const HoldJob *request)
{
    struct job *job;
    int64_t holds = 0;
    struct outcome outcome = job_find(state, request->job, &job);

    if (!refused(&outcome))
        outcome = require_owner(state, caller, job->record);
    if (!refused(&outcome))
        outcome = holds_parse(request->holds, &holds);
    if (!refused(&outcome))
        outcome = holds_permitted(state, caller, holds);
    if (refused(&outcome))
        return outcome;

    JobRecord *record = job->record;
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
