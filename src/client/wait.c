/* wait.c - waiting for a job, by asking ever less often. */
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "client/handle.h"

enum {
    FIRST_PAUSE_MS = 10,
    LAST_PAUSE_MS = 2000,
};

struct state_watch {
    const char *states;
    bool has_come;
    muster_visit *visit;
    void *context;
};

static void look(void *context, const struct muster_object *job)
{
    struct state_watch *watch = context;

    watch->has_come = strpbrk(muster_get(job, "job_state")->text, watch->states);
    if (watch->visit)
        watch->visit(watch->context, job);
}

enum muster_status muster_await(struct muster *muster, const char *job, const char *states,
                                muster_visit *visit, void *context)
{
    struct state_watch watch = {states, false, visit, context};

    for (int64_t start_ms = monotonic_ms();;) {
        enum muster_status status =
            muster_list(muster, MUSTER_JOB, job,
                        &(struct muster_filter){.history = true, .brief = true}, look, &watch);
        int64_t pause_ms = (monotonic_ms() - start_ms) / 20;

        if (status != MUSTER_OK || watch.has_come)
            return status;
        sleep_ms(MIN(MAX(pause_ms, FIRST_PAUSE_MS), LAST_PAUSE_MS));
    }
}
