/* steps.h - what jobs' nodes have told of their steps. It is only for accounting, and so is stored
 * in pages that are never held in memory. */
#pragma once

#include "model/state/outcome.h"
#include "model/state/state.h"

/* Whether the command would change anything. A new leader is told of all steps again. */
bool steps_are_news(const struct state *state, const RecordSteps *command);
struct outcome record_steps(struct state *state, const RecordSteps *command);

/* Of any attempt. The second is for those past that page. */
bool job_has_steps(const struct state *state, uint64_t job_id);
bool steps_go_on(const struct state *state, uint64_t job_id, uint64_t page);

/* The first owned page of the job's last attempt from *page on, whose number it sets; or NULL. */
StepBatch *steps_load(const struct state *state, const JobRecord *job, uint64_t *page);

/* Returns how many pages that was. */
int steps_forget(struct state *state, uint64_t job_id);
