/* node.h - nodes join, fall silent and return. */
#pragma once

#include "model/placement/node_state.h"
#include "model/state/outcome.h"
#include "model/state/state.h"

/* Its jobs are requeued or ended. `what_happened` follows its name in their comments. */
void node_lose_jobs(struct state *state, struct node *node, Phrase__Code what_happened);

bool machine_is_plausible(const Machine *machine);
bool agent_is_plausible(const AgentRecord *agent); /* which may be NULL */

/* A new boot means that the attempts of the old one are lost. */
struct outcome node_register(struct state *state, const RegisterNode *request);
struct outcome node_silent(struct state *state, const NodeSilent *silence);

/* Call when an operator has changed the node, and before it is saved. */
void node_follow_settings(struct state *state, struct node *node, const Caller *caller);
