/* agents.h - the leader's side of reconciling: hear what each node has, tell it what it should
 * have, and notice when it falls silent. None of this is replicated. A new leader starts from
 * nothing, so every node gets a fresh timer. */
#pragma once

#include "head/running_use.h"
#include "head/sessions.h"

struct agents *agents_new(struct head *head);
void agents_reset(struct agents *agents);

/* These ignore sessions that are not a node's current one. */
void agents_hear(struct agents *agents, const struct session *session);
void agents_lose(struct agents *agents, const struct session *session);
void agents_receive_ending(struct agents *agents, const struct session *session,
                           const AttemptReport *report);

void agents_receive_use(struct agents *agents, const struct session *session, const Use *use);

/* The node's current session, or NULL. */
const struct session *agents_session(const struct agents *agents, const char *node);
const struct running_use *agents_uses(const struct agents *agents);

/* Makes the session its node's current one. May end it instead. */
void agents_receive_report(struct agents *agents, struct session *session, const Report *report);

/* For state.on_node_work. */
void agents_note_work(void *context, const struct node *node, uint64_t job_id);
