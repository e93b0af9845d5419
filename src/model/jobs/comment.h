/* comment.h - a job's story in one line. It is composed when someone asks, so that it is never
 * stale, and a million waiting jobs cost no writes. */
#pragma once

#include "model/state/state.h"

/* `why_waiting` is the scheduler's reason, for a job that is queued or suspended. */
void job_comment(struct text *to, const struct state *state, const JobRecord *job,
                 const char *why_waiting);

/* Adds "(n1:ncpus=4:mem=8gb)+(n2:...)", for at most that many of the job's shares. */
void tell_shares(struct text *to, const JobRecord *job, size_t most);

/* Adds "Exit_status=0" and each "resources_used.NAME=VALUE". */
void tell_result(struct text *to, const Ending *ending);

/* Adds why a job that is HELD or WAITING is not queued. */
void tell_ineligible(struct text *to, const struct state *state, const JobRecord *job);

/* The same in one word. */
const char *ineligibility(const JobRecord *job);
