#include "fleet/pretend.h"

#include <utlist.h>

#include "base/alloc.h"
#include "net/timer.h"

struct spool {
    struct host *host;
    const struct spool_handlers *handlers;
    void *context;
    uint64_t term;
    struct shepherd_link *running;
};

struct shepherd_link {
    struct spool *spool;
    struct attempt *attempt;
    bool is_alone; /* its job has no other node */
    struct timer end;
    struct shepherd_link *prev, *next;
};

static struct spool *newest;

struct spool *newest_spool(void)
{
    return newest;
}

struct spool *spool_open(struct host *host, const Launch *local,
                         const struct spool_handlers *handlers, void *context, struct error *error)
{
    (void)local, (void)error;
    newest = NEW(struct spool);
    *newest = (struct spool){host, handlers, context};
    return newest;
}

const char *spool_boot(const struct spool *spool)
{
    (void)spool;
    return "pretended";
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

static void end(void *context)
{
    struct shepherd_link *shepherd_link = context;
    struct spool *spool = shepherd_link->spool;
    struct attempt *attempt = shepherd_link->attempt;

    DL_DELETE(spool->running, shepherd_link);
    free(shepherd_link);
    attempt->shepherd_link = NULL;
    attempt->ending = WIRE_NEW(ending);
    attempt->ending->stopped = attempt->order == ORDER_STOP;
    spool->handlers->ended(spool->context, attempt);
}

bool spool_start(struct spool *spool, struct attempt *attempt, const Launch *launch,
                 struct error *error)
{
    struct shepherd_link *shepherd_link = attempt->shepherd_link = NEW(struct shepherd_link);

    (void)error;
    *shepherd_link = (struct shepherd_link){spool, attempt, launch->job->n_shares == 1};
    timer_init(&shepherd_link->end, spool->host->loop, end, shepherd_link);
    DL_APPEND(spool->running, shepherd_link);
    if (launch->command.len && !same((const char *)launch->command.data, "sleep"))
        timer_set(&shepherd_link->end, 0);
    return true;
}

bool spool_review(struct spool *spool, struct attempt *attempt)
{
    (void)spool, (void)attempt;
    return true;
}

void spool_order(struct spool *spool, struct attempt *attempt)
{
    (void)spool;
    timer_set(&attempt->shepherd_link->end, 0);
}

StepBatch *spool_steps(struct spool *spool, struct attempt *attempt)
{
    (void)spool, (void)attempt;
    return NULL;
}

void spool_forget(struct spool *spool, struct attempt *attempt)
{
    (void)spool, (void)attempt;
}

/* No launch fails here, so nothing asks for one. */
void spool_probe(struct spool *spool, int64_t prologue_status, script_fn *probed, void *context)
{
    (void)spool, (void)prologue_status, (void)probed, (void)context;
    abort();
}

bool end_one_attempt(struct spool *spool)
{
    struct shepherd_link *shepherd_link;

    DL_SEARCH_SCALAR(spool->running, shepherd_link, is_alone, true);
    if (shepherd_link)
        timer_set(&shepherd_link->end, 0);
    return shepherd_link;
}

Uses *pretended_uses(const struct spool *spool)
{
    Uses *uses = WIRE_NEW(uses);
    const struct shepherd_link *shepherd_link;

    DL_FOREACH (spool->running, shepherd_link) {
        Use *use = WIRE_NEW(use);

        use->job_id = shepherd_link->attempt->job_id;
        use->attempt = shepherd_link->attempt->number;
        use->cput_ms = use->mem_bytes = use->pid = 1;
        APPEND(uses->all, uses->n_all, use);
    }
    return uses;
}
