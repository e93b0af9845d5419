#include "head/takeover.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/log.h"
#include "model/policy/access.h"
#include "net/site_program.h"
#include "net/timer.h"

enum {
    TICK_MS = 100,
    SILENT_TIMEOUTS = 5, /* longer than an election, a restart, or a drill's fault */
    FENCE_TIMEOUT_MS = 60000,
    RETRY_MS = 5000,
};

struct takeover {
    struct head *head;
    struct timer tick;

    /* This process has been in step with its partner. A head that has just started has not been: it
     * may be the head that was fenced, and must not fence its partner and go on with an old
     * state. */
    bool armed;
    bool was_leader;
    int64_t silent_ms; /* counted in ticks, so that a head that was frozen itself starts afresh */
    bool fencing;

    struct error reason;
    struct error trouble;
};

static bool is_removal_of(const void *name, const Command *command)
{
    const Change *change = command->kind_case == COMMAND__KIND_USER ? command->user->change : NULL;

    return change && change->verb_case == CHANGE__VERB_CHANGE_HEAD &&
           change->change_head->action == CHANGE_HEAD__ACTION__REMOVE &&
           same(change->change_head->name, name);
}

static bool removes_head(const void *name, struct bytes packed)
{
    Entry *entry = must(WIRE_UNPACK(entry, packed));
    bool found = entry_has(entry, is_removal_of, name);

    wire_free(entry);
    return found;
}

/* Once this head's removal is committed, the partner goes on alone and may never say so. A pair
 * commits only what both heads have, so this head's log has the removal. */
static bool go_alone(const struct head *head, struct error *error)
{
    const ServerRecord *server = head->state->server;
    const char *name = head->host->identity->name;

    if (replica_pair(head->replica).partner &&
        (!find_head(server->heads, server->n_heads, name) ||
         replica_has_unapplied(head->replica, removes_head, name)))
        return fail(error,
                    "%s was being removed, so it may lack jobs that were acknowledged; bring back "
                    "the other head, or restore a backup",
                    name);
    return replica_take_over(head->replica, error);
}

struct outcome takeover_by_hand(struct takeover *takeover, const Caller *caller)
{
    struct head *head = takeover->head;
    struct outcome outcome = caller_check(head->state, caller);
    bool in_pair = replica_pair(head->replica).partner;

    if (!refused(&outcome))
        outcome = require_manager(head->state, caller);
    if (refused(&outcome))
        return outcome;
    if (!go_alone(head, &outcome.reason))
        outcome.status = STATUS__UNSAFE;
    else if (in_pair)
        error_set(&takeover->reason, "on the word of %s@%s", caller->user, caller->host);
    return outcome;
}

static void on_fenced(void *context, const char *failure)
{
    struct takeover *takeover = context;
    struct replica *replica = takeover->head->replica;
    const char *partner = replica_pair(replica).partner;

    takeover->fencing = false;
    if (!partner || !takeover->armed)
        return;
    if (failure) {
        error_set(&takeover->trouble, "cannot fence %s, and keeps trying: %s", partner, failure);
        takeover->silent_ms -= RETRY_MS;
    } else if (takeover->silent_ms > 0) { /* or else it has come back meanwhile */
        error_set(&takeover->reason, "having fenced %s", partner);
        if (go_alone(takeover->head, &takeover->trouble))
            return;
        takeover_told(takeover);
    }
    if (*takeover->trouble.text)
        log_line("%s", takeover->trouble.text);
}

static void fence(struct takeover *takeover, const char *partner)
{
    const struct head *head = takeover->head;
    char *command = format_string("%s \"$1\"", head->state->server->fence_command);

    log_line("fencing %s", partner);
    takeover->fencing = true;
    if (!*takeover->trouble.text)
        error_set(&takeover->trouble, "is fencing %s", partner);
    run_script(head->host->loop, (const char *[]){"/bin/sh", "-c", command, "fence", partner, NULL},
               (struct bytes){0}, FENCE_TIMEOUT_MS, on_fenced, takeover);
    free(command);
}

bool takeover_observe(struct takeover *takeover)
{
    const struct head *head = takeover->head;
    struct pair_status pair = replica_pair(head->replica);
    bool applies =
        pair.partner && head->state->server->n_heads == 2 && *head->state->server->fence_command;

    if (applies && !pair.in_touch)
        return true;
    takeover->armed = applies && (takeover->armed || pair.up_to_date);
    takeover->was_leader =
        head->leading || (takeover->was_leader && !replica_follows(head->replica));
    takeover->silent_ms = 0;
    takeover->trouble.text[0] = '\0';
    return false;
}

static void on_tick(void *context)
{
    struct takeover *takeover = context;
    const ServerRecord *server = takeover->head->state->server;
    struct pair_status pair = replica_pair(takeover->head->replica);

    timer_set(&takeover->tick, TICK_MS);
    if (!takeover_observe(takeover))
        return;
    if (!takeover->armed) {
        error_set(&takeover->trouble, "will not fence %s, which it has not met since it started",
                  pair.partner);
        return;
    }

    /* If only the link between the two heads is cut, both get here. The leader then fences
     * first. */
    int64_t patience_ms = SILENT_TIMEOUTS * server->election_timeout_ms +
                          (takeover->was_leader || pair.gone ? 0 : 1000 * server->fence_delay_s);

    if (!takeover->fencing && (takeover->silent_ms += TICK_MS) >= patience_ms)
        fence(takeover, pair.partner);
}

struct takeover *takeover_new(struct head *head)
{
    struct takeover *takeover = NEW(struct takeover);

    takeover->head = head;
    timer_init(&takeover->tick, head->host->loop, on_tick, takeover);
    timer_set(&takeover->tick, TICK_MS);
    return takeover;
}

const char *takeover_reason(const struct takeover *takeover)
{
    return takeover->reason.text;
}

void takeover_told(struct takeover *takeover)
{
    takeover->reason.text[0] = '\0';
}

const char *takeover_trouble(const struct takeover *takeover)
{
    return takeover->trouble.text;
}
