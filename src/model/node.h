/* node.h - nodes join, fall silent and return. */
#pragma once

#include "model/outcome.h"
#include "model/state.h"

/* Makes a node that is down until its agent registers. */
struct node *create_node(struct state *state, const char *name);

bool machine_is_plausible(const Machine *machine);

/* A new boot means that the attempts of the old one are lost. */
struct outcome node_register(struct state *state, const RegisterNode *request);
struct outcome node_silent(struct state *state, const NodeSilent *silence);

const char *node_state_name(const struct node *node);
