/* owner_limits.h - what keeps an owner from using a verb to gain on others. */
#pragma once

#include "model/state/outcome.h"
#include "model/state/state.h"

/* Lowers the job's Priority to max_user_priority, with a warning, unless the caller is an operator.
 * What it had `before`, it may keep. What an operator gives it above 0 is its bump. */
struct outcome cap_priority(const struct state *state, const Caller *caller, JobRecord *job,
                            int64_t before);

/* Refuses a signal that would wake a suspended job. */
struct outcome check_signal(const struct state *state, const JobRecord *job, int64_t signal);

/* An owner's own rerun is paid for, and gives up the job's place in line. Else a job could run for
 * ever at no cost, and always be the first to start again. */
void note_rerun(const Caller *caller, JobRecord *job);
