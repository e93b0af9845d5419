/* job_store.h - jobs as they are stored: unfinished ones on SHELF_JOBS, and the others on
 * SHELF_HISTORY. */
#pragma once

#include "model/state/state.h"

void job_store_save(struct state *state, enum shelf shelf, const JobRecord *job);
void job_store_erase(struct state *state, enum shelf shelf, uint64_t id);

/* The caller frees what these return. NULL means that there is none. */
JobRecord *job_store_load(const struct state *state, enum shelf shelf, uint64_t id);
JobRecord *job_store_load_after(const struct state *state, enum shelf shelf, uint64_t id);
