/* launch.h - what a node is told of a job that it is to run. */
#pragma once

#include "model/state/state.h"

/* The caller frees it. */
Launch *launch_of(const struct state *state, const struct job *job, const struct node *node);
