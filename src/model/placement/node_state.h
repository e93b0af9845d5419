/* node_state.h - what a node's record says of its size and its health. */
#pragma once

#include "model/state/state.h"

struct resources node_capacity(const NodeRecord *node);
int64_t node_sockets(const struct node *node);
const char *node_fault(const NodeRecord *node); /* "" if its agent can launch jobs */
int64_t node_abilities(const NodeRecord *node);
bool node_is_sound(const NodeRecord *node); /* its agent is there, and has no complaint */
bool node_can_serve(const NodeRecord *node);
const char *node_state_name(const struct node *node);
