/* node.h - nodes join, fall silent and return. */
#pragma once

#include "model/outcome.h"
#include "model/state.h"

/* What follows from a node's record. */
struct resources node_capacity(const NodeRecord *node);
const char *node_fault(const NodeRecord *node); /* "" if its agent can launch jobs */
int64_t node_abilities(const NodeRecord *node);
bool node_can_serve(const NodeRecord *node);

/* Its jobs are requeued or ended. `what_happened` follows its name in their comments. */
void node_lose_jobs(struct state *state, struct node *node, Phrase__Code what_happened);

bool machine_is_plausible(const Machine *machine);
bool agent_is_plausible(const AgentRecord *agent); /* which may be NULL */

/* A new boot means that the attempts of the old one are lost. */
struct outcome node_register(struct state *state, const RegisterNode *request);
struct outcome node_silent(struct state *state, const NodeSilent *silence);

const char *node_state_name(const struct node *node);
