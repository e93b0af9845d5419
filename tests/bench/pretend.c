#include "bench/pretend.h"

#include <utlist.h>

#include "base/alloc.h"
#include "net/timer.h"

struct spool {
    struct host *host;
    const struct spool_handlers *handlers;
    void *context;
    uint64_t term;
    struct leash *running;
};

struct leash {
    struct spool *spool;
    struct attempt *attempt;
    bool is_alone; /* its job has no other node */
    struct timer end;
    struct leash *prev, *next;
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
    struct leash *leash = context;
    struct spool *spool = leash->spool;
    struct attempt *attempt = leash->attempt;

    DL_DELETE(spool->running, leash);
    free(leash);
    attempt->leash = NULL;
    attempt->ending = WIRE_NEW(ending);
    attempt->ending->stopped = attempt->order == ORDER_STOP;
    spool->handlers->ended(spool->context, attempt);
}

bool spool_start(struct spool *spool, struct attempt *attempt, const Launch *launch,
                 struct error *error)
{
    struct leash *leash = attempt->leash = NEW(struct leash);

    (void)error;
    *leash = (struct leash){spool, attempt, launch->job->n_shares == 1};
    timer_init(&leash->end, spool->host->loop, end, leash);
    DL_APPEND(spool->running, leash);
    if (launch->command.len && !same((const char *)launch->command.data, "sleep"))
        timer_set(&leash->end, 0);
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
    timer_set(&attempt->leash->end, 0);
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
    struct leash *leash;

    DL_SEARCH_SCALAR(spool->running, leash, is_alone, true);
    if (leash)
        timer_set(&leash->end, 0);
    return leash;
}

Uses *pretended_uses(const struct spool *spool)
{
    Uses *uses = WIRE_NEW(uses);
    const struct leash *leash;

    DL_FOREACH (spool->running, leash) {
        Use *use = WIRE_NEW(use);

        use->job_id = leash->attempt->job_id;
        use->attempt = leash->attempt->number;
        use->cput_ms = use->mem_bytes = use->pid = 1;
        APPEND(uses->all, uses->n_all, use);
    }
    return uses;
}
