/* proposer.h - gathers the leader's commands into log entries, and routes each outcome back. */
#pragma once

#include "head/head.h"
#include "model/state/outcome.h"

/* Whom to tell. It holds numbers, not pointers, since whoever asked may be gone by then. */
struct callback {
    void (*call)(struct head *head, const struct callback *callback, const struct outcome *outcome);
    uint64_t session;
    uint64_t serial;
    ChangeHead__Action action;      /* to carry out on the head of that name */
    char name[MAX_NAME_LENGTH + 1]; /* of a head or a node, or empty */
};

struct proposer *proposer_new(struct head *head);

/* For a leader only. The callback runs in the middle of applying, so it must not look at the state
 * for long, nor change it. It never runs if the head stops leading first. */
void propose(struct proposer *proposer, const Command *command, struct callback callback);

/* Forgets every command. Call when the head starts or stops leading. */
void proposer_reset(struct proposer *proposer);

/* Call with the outcome of each command of each entry, whoever has proposed it. */
void proposer_report(struct proposer *proposer, uint64_t index, const struct outcome *outcome);
