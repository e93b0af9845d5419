/* move.h - a job that names several queues waits in one, and is moved to where it can start. */
#pragma once

#include "model/state/outcome.h"
#include "model/state/state.h"

/* Makes the record what it would be in that queue. */
struct outcome draft_move(const struct state *state, JobRecord *job, const char *queue);

struct outcome move_job(struct state *state, const MoveJob *request);
