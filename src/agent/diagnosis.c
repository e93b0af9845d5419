#include "agent/diagnosis.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/log.h"
#include "net/timer.h"

enum {
    REFUSALS_TO_PROBE = 3,
    OWNERS_TO_CONVICT = 3,
    FIRST_RETRY_MS = 500,
    LAST_RETRY_MS = 30000,
    /* A node that passes its probe and refuses everybody is tried with real jobs after these. */
    FIRST_PENALTY_MS = 10000,
    LAST_PENALTY_MS = 3600000,
};

/* The launches that have been refused in a row. */
struct streak {
    int unprobed;
    uint64_t first, last; /* their serials */
    uint32_t owners[OWNERS_TO_CONVICT];
    int owner_count;
};

struct diagnosis {
    struct spool *spool;
    const struct tree *attempts;
    const struct diagnosis_handlers *handlers;
    void *context;
    char fault[MAX_FAULT_BYTES + 1];
    struct streak streak;
    struct error last_refusal;
    int64_t prologue_status; /* by which the prologue last refused, while that is in question */
    bool is_probing;
    bool probe_is_outdated; /* a launch has failed since it began */
    int64_t retry_ms, penalty_ms;
    struct timer retry;
};

const char *diagnosis_fault(const struct diagnosis *diagnosis)
{
    return diagnosis->fault;
}

static void release(struct diagnosis *diagnosis, bool one_by_one)
{
    TREE_EACH (struct attempt, attempt, diagnosis->attempts) {
        if (!attempt->is_withheld)
            continue;
        attempt->is_withheld = false;
        attempt->launch_failed =
            *diagnosis->fault && attempt->suspicion != SUSPICION__PROCESS_STUCK;
        if (one_by_one)
            diagnosis->handlers->ended(diagnosis->context, attempt);
    }
}

static void set_fault(struct diagnosis *diagnosis, const char *fault, int64_t retry_ms)
{
    bool is_news = !*fault != !*diagnosis->fault;

    if (is_news) {
        snprintf(diagnosis->fault, sizeof diagnosis->fault, "%s", fault);
        make_printable(diagnosis->fault);
        diagnosis->streak = (struct streak){0};
        log_line(*fault ? "this node cannot launch jobs, and leaves service: %s"
                        : "this node passes its probe, and returns to service%s",
                 diagnosis->fault);
    }
    release(diagnosis, !is_news);
    if (*fault)
        timer_set(&diagnosis->retry, retry_ms);
    if (is_news)
        diagnosis->handlers->changed(diagnosis->context);
}

/* A job that the prologue let in, and that is still running, has reported nothing yet. */
static bool streak_is_broken(const struct diagnosis *diagnosis)
{
    TREE_EACH (const struct attempt, attempt, diagnosis->attempts)
        if (!attempt->ending && attempt->serial > diagnosis->streak.first &&
            attempt->serial < diagnosis->streak.last)
            return true;
    return false;
}

static void probe(void *context);

static void on_probed(void *context, const char *failure)
{
    struct diagnosis *diagnosis = context;
    struct streak *streak = &diagnosis->streak;
    struct error why;

    diagnosis->is_probing = false;
    streak->unprobed = 0;
    if (failure) {
        diagnosis->retry_ms =
            *diagnosis->fault ? MIN(2 * diagnosis->retry_ms, LAST_RETRY_MS) : FIRST_RETRY_MS;
        set_fault(diagnosis, failure, diagnosis->retry_ms);
        return;
    }
    if (diagnosis->probe_is_outdated) {
        probe(diagnosis);
        return;
    }
    diagnosis->prologue_status = 0;
    if (streak->owner_count == OWNERS_TO_CONVICT && streak_is_broken(diagnosis))
        *streak = (struct streak){0};
    if (streak->owner_count < OWNERS_TO_CONVICT) {
        set_fault(diagnosis, "", 0);
        return;
    }
    error_set(&why, "it has refused %d different users in a row, the last because %s",
              OWNERS_TO_CONVICT, diagnosis->last_refusal.text);
    diagnosis->penalty_ms = MIN(MAX(2 * diagnosis->penalty_ms, FIRST_PENALTY_MS), LAST_PENALTY_MS);
    set_fault(diagnosis, why.text, diagnosis->penalty_ms);
}

static void probe(void *context)
{
    struct diagnosis *diagnosis = context;

    diagnosis->probe_is_outdated = diagnosis->is_probing;
    if (diagnosis->is_probing)
        return;
    diagnosis->is_probing = true;
    spool_probe(diagnosis->spool, diagnosis->prologue_status, on_probed, diagnosis);
}

/* Returns whether it is time to ask a probe. */
static bool count_refusal(struct diagnosis *diagnosis, const struct attempt *attempt)
{
    struct streak *streak = &diagnosis->streak;
    int known = 0;

    streak->first = streak->owner_count ? MIN(streak->first, attempt->serial) : attempt->serial;
    streak->last = MAX(streak->last, attempt->serial);
    while (known < streak->owner_count && streak->owners[known] != attempt->owner)
        known++;
    if (known == streak->owner_count && known < OWNERS_TO_CONVICT)
        streak->owners[streak->owner_count++] = attempt->owner;
    error_set(&diagnosis->last_refusal, "%s", attempt->ending->reason);
    if (attempt->prologue_status)
        diagnosis->prologue_status = attempt->prologue_status;
    return ++streak->unprobed >= REFUSALS_TO_PROBE || streak->owner_count == OWNERS_TO_CONVICT;
}

void diagnosis_probe(struct diagnosis *diagnosis)
{
    probe(diagnosis);
}

void diagnosis_consider(struct diagnosis *diagnosis, struct attempt *attempt)
{
    if (attempt->suspicion == SUSPICION__PROCESS_STUCK) {
        attempt->is_withheld = true;
        probe(diagnosis);
        return;
    }
    if (attempt->suspicion)
        log_line("attempt %" PRIu64 ".%" PRId64 " was not launched: %s", attempt->job_id,
                 attempt->number, attempt->ending->reason);
    if (!attempt->suspicion && attempt->serial > diagnosis->streak.first && !*diagnosis->fault) {
        diagnosis->streak = (struct streak){0};
        diagnosis->penalty_ms = 0;
    } else if (attempt->suspicion && *diagnosis->fault) {
        attempt->launch_failed = true;
    } else if (attempt->suspicion) {
        attempt->is_withheld = attempt->suspicion == SUSPICION__NODE_FAILED ||
                               count_refusal(diagnosis, attempt) || diagnosis->is_probing;
    }
    if (attempt->is_withheld)
        probe(diagnosis);
    else
        diagnosis->handlers->ended(diagnosis->context, attempt);
}

struct diagnosis *diagnosis_new(struct loop *loop, struct spool *spool, const struct tree *attempts,
                                const struct diagnosis_handlers *handlers, void *context)
{
    struct diagnosis *diagnosis = NEW(struct diagnosis);

    *diagnosis = (struct diagnosis){spool, attempts, handlers, context};
    timer_init(&diagnosis->retry, loop, probe, diagnosis);
    return diagnosis;
}
