/* job_state.h - what a job's record says of its state. */
#pragma once

#include "model/state/state.h"

bool job_holds_resources(const JobRecord *job);
bool job_holds_cpus(const JobRecord *job); /* as above, unless it is suspended */

/* How long its present attempt has run, not counting suspensions. */
int64_t job_elapsed_ms(const JobRecord *job, int64_t now_ms);

/* When a job that starts at `start_ms` must be over, or NEVER. */
int64_t job_deadline_ms(const JobRecord *job, int64_t start_ms);

tree_order jobs_by_end;

/* How many more elements its max_running allows. */
int64_t array_free_turns(const Array *array);

/* How many elements may start now; for a job that is no array, one. */
int64_t job_startable(const JobRecord *job);

/* How many jobs it stands for, in limits on their number. */
int64_t job_weight(const JobRecord *job);
/* Who has deleted it, or "" if that is not known. */
const char *deleter_of(const JobRecord *job);
