#include "head/upkeep.h"

#include "base/alloc.h"
#include "head/proposer.h"
#include "model/apply.h"
#include "net/timer.h"

enum {
    INTERVAL_MS = 1000,
    BREATH_MS = 10, /* between the slices of a backlog */
};

struct upkeep {
    struct head *head;
    struct timer timer;
};

static void on_expired(struct head *head, const struct callback *callback,
                       const struct outcome *outcome)
{
    bool behind = expiry_due_ms(head->state) <= head->state->server->now_ms;

    (void)callback, (void)outcome;
    timer_set(&head->upkeep->timer, behind ? BREATH_MS : INTERVAL_MS);
}

static void on_timer(void *context)
{
    struct upkeep *upkeep = context;
    const struct head *head = upkeep->head;

    if (expiry_due_ms(head->state) <= head_now_ms(head))
        propose(head->proposer, &COMMAND(EXPIRE, expire, &(Expire)EXPIRE__INIT),
                (struct callback){on_expired});
    else
        timer_set(&upkeep->timer, INTERVAL_MS);
}

struct upkeep *upkeep_new(struct head *head)
{
    struct upkeep *upkeep = NEW(struct upkeep);

    upkeep->head = head;
    timer_init(&upkeep->timer, head->host->loop, on_timer, upkeep);
    return upkeep;
}

void upkeep_reset(struct upkeep *upkeep)
{
    timer_stop(&upkeep->timer);
    if (upkeep->head->leading)
        timer_set(&upkeep->timer, INTERVAL_MS);
}
