/* sched.h - who runs next, and where: a function from state and time to decisions with reasons.
 *
 * Jobs start in the order of the line until one does not fit. That one gets a reservation, and the
 * jobs behind it may start only if they cannot delay it (EASY backfill). A job that the nodes in
 * service could not hold even when empty blocks nobody. */
#pragma once

#include "model/state.h"

/* Where a pass that ran out of time goes on. Zeroed, it is the front of the line. */
struct bookmark {
    bool set;
    struct rank rank;
};

struct decisions {
    StartJob **starts; /* owned */
    size_t count;
    bool unfinished; /* call again, with the same bookmark, once these are applied */
};

/* Does a bounded slice of work, however many jobs wait. */
struct decisions schedule(const struct state *state, int64_t now_ms, struct bookmark *bookmark);
void decisions_free(struct decisions *decisions);

/* Says why queued jobs wait. It is valid until the state changes. */
struct explainer *explainer_new(const struct state *state, int64_t now_ms);
void explainer_free(struct explainer *explainer);

/* The reason lasts until the next call. */
const char *explain_wait(struct explainer *explainer, const struct job *job);
