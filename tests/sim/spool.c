/* spool.c - simulated shepherds. They outlive the agent and die with the node, and they are where a
 * second start would be seen. */
#include <inttypes.h>
#include <stdio.h>
#include <utlist.h>

#include "agent/spool.h"
#include "model/state/job_id.h"
#include "node/node_share.h"
#include "sim/sim.h"

struct shepherd_link {
    struct box *box;
    uint64_t job_id;
    int64_t number;
    Ending *ending;
    struct attempt *attempt; /* as the agent of `run` knows it */
    unsigned run;
    Terms *terms;
    bool is_first; /* of the job's nodes; on the others it ends only when it is told to */
    bool is_due;   /* it ends only while it runs */
    Crew *crew;
    struct shepherd_link *prev, *next;
};

struct spool {
    struct shepherd_link *shepherds;
    const struct spool_handlers *handlers;
    void *context;
    char boot[24];
    uint64_t term;
};

static uint32_t started[MAX_JOBS][1 + ARRAY_SIZE];    /* a bit for each attempt */
static uint32_t with_steps[MAX_JOBS][1 + ARRAY_SIZE]; /* the same */

int64_t planned_status_of(uint64_t job_id)
{
    return (int64_t)(job_number(job_id) % 3);
}

static void tell_agent(void *context)
{
    struct shepherd_link *shepherd = context;

    shepherd->attempt->ending = wire_copy(shepherd->ending);
    shepherd->box->spool->handlers->ended(shepherd->box->spool->context, shepherd->attempt);
}

static void end(struct shepherd_link *shepherd, Ending *ending)
{
    if (shepherd->ending) {
        wire_free(ending);
        return;
    }
    shepherd->ending = ending;
    if (shepherd->run == shepherd->box->run)
        later(shepherd->box, between(0, 5), tell_agent, shepherd);
    else
        cover("jobs that ended with no agent");
}

static void finish(void *context)
{
    struct shepherd_link *shepherd = context;

    shepherd->is_due = true;
    if (shepherd->terms->suspended)
        return;

    Ending *ending = WIRE_NEW(ending);

    ending->exit_status = planned_status_of(shepherd->job_id);
    end(shepherd, ending);
}

void reboot_node(struct box *box)
{
    struct spool *spool = box->spool;
    struct shepherd_link *shepherd, *next;

    /* Nothing was synced, so any part of the spool may be gone. */
    DL_FOREACH_SAFE (spool->shepherds, shepherd, next) {
        end(shepherd, lost_ending("its node has restarted"));
        if (chance(50))
            DL_DELETE(spool->shepherds, shepherd);
    }
    if (chance(50))
        spool->term = 0;
    snprintf(spool->boot, sizeof spool->boot, "%" PRIx64, random_bits());
}

struct spool *spool_open(struct host *host, const Launch *local,
                         const struct spool_handlers *handlers, void *context, struct error *error)
{
    struct box *box = sim.current;
    struct shepherd_link *shepherd;

    (void)host, (void)local, (void)error;
    if (!box->spool) {
        box->spool = NEW(struct spool);
        reboot_node(box);
    }
    box->spool->handlers = handlers;
    box->spool->context = context;
    DL_FOREACH (box->spool->shepherds, shepherd) {
        shepherd->attempt = handlers->found(context, shepherd->job_id, shepherd->number);
        shepherd->attempt->shepherd_link = shepherd;
        shepherd->attempt->ending = shepherd->ending ? wire_copy(shepherd->ending) : NULL;
        shepherd->attempt->terms = wire_copy(shepherd->terms);
        shepherd->attempt->crew = shepherd->crew ? wire_copy(shepherd->crew) : NULL;
        shepherd->run = box->run;
    }
    return box->spool;
}

const char *spool_boot(const struct spool *spool)
{
    return spool->boot;
}

uint64_t spool_term(const struct spool *spool)
{
    return spool->term;
}

bool spool_save_term(struct spool *spool, uint64_t term, struct error *error)
{
    (void)error;
    spool->term = term;
    return true;
}

bool spool_start(struct spool *spool, struct attempt *attempt, const Launch *launch,
                 struct error *error)
{
    struct shepherd_link *shepherd = attempt->shepherd_link = NEW(struct shepherd_link);
    uint32_t *attempts = &started[job_number(attempt->job_id)][launch->array_index + 1];

    if (attempt->number >= 32)
        violation("job %s starts again and again, as if jobs preempted each other",
                  launch->job_name);

    uint32_t bit = 1U << attempt->number;

    if (sim.current->cannot_launch) {
        sim.launches_have_failed = true;
        attempt->shepherd_link = NULL;
        free(shepherd);
        return fail(error, "the spool is unusable");
    }
    *shepherd = (struct shepherd_link){sim.current,
                                       attempt->job_id,
                                       attempt->number,
                                       NULL,
                                       attempt,
                                       sim.current->run,
                                       wire_copy(attempt->terms),
                                       node_share_of(launch).node_number == 0};
    shepherd->crew = attempt->crew ? wire_copy(attempt->crew) : NULL;
    attempt->may_have_steps = attempt->crew;
    DL_APPEND(spool->shepherds, shepherd);
    if (!shepherd->is_first)
        return true;
    trace("starts job %s, attempt %" PRId64, launch->job_name, attempt->number);
    if (*attempts & (same(launch->job->directory, "/rerunnable=0") ? ~0U : bit))
        violation("job %s was started twice", launch->job_name);
    *attempts |= bit;
    with_steps[job_number(attempt->job_id)][launch->array_index + 1] |= attempt->crew ? bit : 0;
    check_script(launch);
    check_tasks(launch);
    cover(attempt->number > 1       ? "jobs started again"
          : launch->array_index < 0 ? "jobs started"
                                    : "elements started");
    later(NULL, between(1, chance(80) ? 100 : 1500), finish, shepherd);
    return true;
}

bool spool_review(struct spool *spool, struct attempt *attempt)
{
    struct shepherd_link *shepherd = attempt->shepherd_link;

    (void)spool;
    shepherd->terms = wire_copy(attempt->terms);
    if (shepherd->terms->suspended)
        cover("jobs suspended");
    else if (shepherd->is_due && !*shepherd->terms->stop_reason)
        later(NULL, 0, finish, shepherd);
    return true;
}

void spool_order(struct spool *spool, struct attempt *attempt)
{
    Ending *ending =
        attempt->order == ORDER_KILL ? lost_ending("it was replaced") : WIRE_NEW(ending);

    (void)spool;
    if (attempt->order == ORDER_KILL && attempt->shepherd_link->is_first && !sim.nodes_may_fail)
        violation("job %" PRIu64 " was killed, though no node has failed", attempt->job_id);
    ending->stopped = attempt->order == ORDER_STOP;
    end(attempt->shepherd_link, ending);
}

/* The first two come while it runs, and the rest only with its end. */
StepBatch *spool_steps(struct spool *spool, struct attempt *attempt)
{
    const struct shepherd_link *shepherd = attempt->shepherd_link;
    bool has_more = shepherd && shepherd->is_first && (shepherd->ending || attempt->steps_told < 2);
    StepBatch *steps =
        has_more ? steps_of(attempt->job_id, attempt->number, attempt->steps_told) : NULL;

    (void)spool;
    attempt->steps_told += steps != NULL;
    return steps;
}

bool has_had_steps(const JobRecord *job)
{
    return with_steps[job_number(job->id)][is_element(job->id) ? element_index(job->id) + 1 : 0] >>
               job->attempt->number &
           1;
}

const Crew *crew_on(const struct box *box)
{
    for (const struct shepherd_link *shepherd = box->spool->shepherds; shepherd;
         shepherd = shepherd->next)
        if (shepherd->crew && !shepherd->ending)
            return shepherd->crew;
    return NULL;
}

void spool_forget(struct spool *spool, struct attempt *attempt)
{
    if (attempt->shepherd_link)
        DL_DELETE(spool->shepherds, attempt->shepherd_link);
}

struct probe {
    bool fails;
    script_fn *probed;
    void *context;
};

static void end_probe(void *context)
{
    struct probe *probe = context;

    cover(probe->fails ? "probes that failed" : "probes that passed");
    probe->probed(probe->context, probe->fails ? "the spool is unusable" : NULL);
}

void spool_probe(struct spool *spool, int64_t prologue_status, script_fn *probed, void *context)
{
    struct probe *probe = NEW(struct probe);

    (void)spool, (void)prologue_status;
    *probe = (struct probe){sim.current->cannot_launch, probed, context};
    later(sim.current, between(1, 100), end_probe, probe);
}
