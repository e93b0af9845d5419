/* history.h - finished jobs, from their end until job_history_duration has passed. */
#pragma once

#include "model/state/state.h"

/* Stores the record, which stays the caller's, or destroys the job's data if history is off. */
void history_add(struct state *state, JobRecord *job);
void history_destroy(struct state *state, JobRecord *job);

bool history_has(const struct state *state, uint64_t id);

/* The caller frees what these return. NULL means that there is none. */
JobRecord *history_load(const struct state *state, uint64_t id);
JobRecord *history_load_after(const struct state *state, uint64_t id);

uint64_t history_id_after(const struct state *state, uint64_t id); /* 0 if there is none */

int64_t history_kept_s(const ServerRecord *server);

/* How many jobs had ended by then. It counts no further than `most`. */
int64_t history_count_until(const struct state *state, int64_t time_ms, int64_t most);

/* When the oldest job is due to be destroyed, or NEVER. */
int64_t history_due_ms(const struct state *state);
void history_expire(struct state *state, int max_jobs);
