/* trace.h - a job's life as a log, from its fields and its milestones. */
#pragma once

#include "model/state/state.h"

/* Adds the list "trace", oldest first. Each item is a time in milliseconds, a blank, and a text. */
void add_trace(Object *object, const struct state *state, const JobRecord *job);
