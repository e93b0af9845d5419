/* sched.h - who runs next, and where: a function from state and time to decisions with reasons.
 *
 * Jobs start in order until some do not fit. The first few of those become top jobs: each gets a
 * planned start, and later jobs may backfill only if they delay no top job. A job blocks nobody if
 * its own limits stop it, or if the nodes in service could not hold it even when empty. Preemptible
 * jobs have their turn after all others. */
#pragma once

#include "model/attributes/attribute.h"

/* What a pass may do. With sched_trigger = cycle, each has its own times. */
enum {
    STARTS_IN_ORDER = 1,
    STARTS_BACKFILL = 2,
    STARTS_ALL = STARTS_IN_ORDER | STARTS_BACKFILL,
};

/* Which kinds of start come due in (after_ms, by_ms]. With sched_trigger = event, all do. */
unsigned starts_due(const struct state *state, int64_t after_ms, int64_t by_ms);

/* When a pass is next due, if nothing changes before. */
int64_t next_pass_ms(const struct state *state, int64_t now_ms);

/* The first time, from `time_ms` on, at which a start of that kind can happen. */
int64_t next_start_ms(const struct state *state, unsigned kind, int64_t time_ms);

/* Where a pass goes on after it has used up its slice of work. Zeroed, it is the first queued
 * job. */
struct bookmark {
    bool set;
    int stage;
    bool has_preemptible;
    uint64_t *ahead; /* the top jobs, and the starts that wait for the next cycle */
    size_t ahead_count;
    struct mark *marks; /* how far each lane has got */
    size_t mark_count;
    uint64_t last_serial; /* a lane with a higher serial is new, and starts from its front */
};

void bookmark_clear(struct bookmark *bookmark);

struct decisions {
    Command **commands; /* owned */
    size_t count;
    int64_t wake_ms; /* when a pass is due for the sake of some job, or NEVER */
    bool unfinished; /* call again, with the same bookmark, once these are applied */
};

/* Does a bounded slice of work, however many jobs wait. */
struct decisions schedule(const struct state *state, int64_t now_ms, unsigned starts,
                          struct bookmark *bookmark);
void decisions_free(struct decisions *decisions);

/* Says why jobs wait. It is valid until the state changes. */
struct explainer *explainer_new(const struct state *state, int64_t now_ms);
void explainer_free(struct explainer *explainer);

/* For a job that is queued or suspended. The reason lasts until the next call. */
struct outlook explain_wait(struct explainer *explainer, const struct job *job);

/* The same with only its blocker, which takes less time. */
struct outlook explain_blocker(struct explainer *explainer, const struct job *job);

/* Whether its answers have come to a slice of work since the slice began. */
void explainer_begin_slice(struct explainer *explainer);
bool explainer_is_spent(const struct explainer *explainer);

/* Fills in `object` with all that there is to say of a job in any state. */
void explain_job(struct explainer *explainer, const JobRecord *job, Object *object);

/* Adds a page of nodes, each followed by the jobs that run on it or are planned there. */
void explain_bookings(struct explainer *explainer, const char *first_node, Reply *reply);

/* What the waiting jobs of an elastic queue could use. */
struct demand {
    int64_t new_nodes;
    bool *needed; /* for each node in the roster; the caller frees it */
};

struct demand demand_of(const struct state *state, const struct queue *queue);
