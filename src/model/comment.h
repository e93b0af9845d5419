/* comment.h - a job's story in one line. It is composed when someone asks, so that it is never
 * stale, and a million waiting jobs cost no writes. */
#pragma once

#include "model/state.h"

/* `why_waiting` is the scheduler's reason, for a queued job. */
void job_comment(struct text *to, const struct state *state, const JobRecord *job,
                 const char *why_waiting);
