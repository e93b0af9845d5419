/* tasks.h - a request for tasks, as chunks: one to a node, or else one to a task. */
#pragma once

#include "model/state/state.h"

/* Gives needs that have no chunks yet their chunks, arrangement and exclusiveness. What the request
 * leaves out is not set. */
struct outcome tasks_compile(const struct state *state, const TaskRequest *tasks, Needs *needs);
