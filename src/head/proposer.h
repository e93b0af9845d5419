/* proposer.h - gathers the leader's commands into log entries, and routes each outcome back. */
#pragma once

#include "head/head.h"
#include "model/outcome.h"

/* Whom to tell. It holds numbers, not pointers, since whoever asked may be gone by then. */
struct callback {
    void (*call)(struct head *head, const struct callback *callback, const struct outcome *outcome);
    uint64_t session;
    uint64_t serial;
    ChangeHead__Action action; /* to carry out on `head`, if that is set */
    char head[MAX_NAME_LENGTH + 1];
};

struct proposer *proposer_new(struct head *head);

/* For a leader only. The callback runs in the middle of applying, so it must not look at the state
 * for long, nor change it. It never runs if the head stops leading first. */
void propose(struct proposer *proposer, const Command *command, struct callback callback);

/* Forgets every command. Call when the head starts or stops leading. */
void proposer_reset(struct proposer *proposer);

/* Whether the entry about to be applied is one of ours. If so, report each of its outcomes. */
bool proposer_awaits(struct proposer *proposer, uint64_t index);
void proposer_report(void *context, const struct outcome *outcome);
