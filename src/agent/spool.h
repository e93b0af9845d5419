/* spool.h - the node's record of its attempts, and its hold on their shepherds.
 *
 * The spool outlives the agent, but makes no promise across a reboot, and so never syncs. */
#pragma once

#include "base/tree.h"
#include "net/host.h"
#include "net/site_program.h"
#include "node/spool_record.h"

struct attempt {
    uint64_t job_id;
    int64_t number;
    Ending *ending;   /* owned; NULL while it runs */
    Terms *terms;     /* owned; as its shepherd has them */
    enum order order; /* to stop, if it has been told to */
    uint64_t last_plan;
    Crew *crew; /* owned, or NULL */
    bool may_have_steps;
    int64_t steps_told; /* to this leader, as spool_steps() counts */

    /* For diagnosis.h. The spool sets the first three with the ending. */
    Suspicion suspicion;
    int64_t prologue_status;
    uint32_t owner;
    uint64_t serial;    /* rises with each launch; 0 if an earlier agent made it */
    bool is_withheld;   /* its ending is not reported until a probe has answered */
    bool launch_failed; /* through a fault of the node */

    struct shepherd_link *shepherd_link; /* the spool's */
    struct tree_link link;
};

struct spool_handlers {
    /* During spool_open(), for each attempt on record: returns the caller's struct for it. */
    struct attempt *(*found)(void *context, uint64_t job_id, int64_t number);

    /* Its ending has been set. Never called from inside a spool_ function. */
    void (*ended)(void *context, struct attempt *attempt);
};

/* `local` has the fields that the agent adds to each launch. It must last. */
struct spool *spool_open(struct host *host, const Launch *local,
                         const struct spool_handlers *handlers, void *context, struct error *error);

/* Changes at a reboot, and when the spool is lost. */
const char *spool_boot(const struct spool *spool);

/* The highest term whose leader the agent has obeyed. */
uint64_t spool_term(const struct spool *spool);
bool spool_save_term(struct spool *spool, uint64_t term, struct error *error);

/* Records the launch, attempt->terms and attempt->crew, then starts its shepherd. If it fails,
 * nothing has run. */
bool spool_start(struct spool *spool, struct attempt *attempt, const Launch *launch,
                 struct error *error);

/* Passes attempt->terms on to its shepherd. */
bool spool_review(struct spool *spool, struct attempt *attempt);

/* Passes attempt->order on to its shepherd. */
void spool_order(struct spool *spool, struct attempt *attempt);

/* The next that its shepherd has noted, past attempt->steps_told. Owned, or NULL. */
StepBatch *spool_steps(struct spool *spool, struct attempt *attempt);

/* For an attempt that has ended. */
void spool_forget(struct spool *spool, struct attempt *attempt);

/* Tries what any launch needs of the node, with no job. The prologue is run only if
 * `prologue_status` is not 0, and fails the probe only by ending with that. */
void spool_probe(struct spool *spool, int64_t prologue_status, script_fn *probed, void *context);
