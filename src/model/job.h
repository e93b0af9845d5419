/* job.h - a job's life. Only job_move() changes a job's state, and it keeps every index, counter
 * and stored record in step.
 *
 *     QUEUED <-> HELD          any state -> FINISHED
 *     QUEUED -> RUNNING <-> SUSPENDED,  from either to EXITING,
 *     and from all three back to QUEUED or HELD to run again */
#pragma once

#include "model/outcome.h"
#include "model/state.h"

enum hold {
    HOLD_USER = 1,
    HOLD_OTHER = 2,
    HOLD_SYSTEM = 4,
};

/* Takes over the record, and indexes the job in the state that it names. */
struct job *job_add(struct state *state, JobRecord *record);
void job_free(struct job *job);

void job_save(struct state *state, struct job *job);

/* A job that moves to RUNNING has its shares and start time set already. One that moves to FINISHED
 * goes to history, and is freed. */
void job_move(struct state *state, struct job *job, JobState to);

/* Where a job goes that is not running: HELD or QUEUED. */
JobState job_waiting_state(const JobRecord *job);

bool job_holds_resources(const JobRecord *job);
bool job_holds_cpus(const JobRecord *job); /* as above, unless it is suspended */

/* How long its present attempt has run, not counting suspensions. */
int64_t job_elapsed_ms(const JobRecord *job, int64_t now_ms);

/* When a job that starts at `start_ms` must be over, or NEVER. */
int64_t job_deadline_ms(const JobRecord *job, int64_t start_ms);
tree_order jobs_by_end;

struct job_name {
    char text[24 + MAX_NAME_LENGTH];
};

/* "7.muster" */
struct job_name job_name(const struct state *state, uint64_t id);

/* Reads "7", "7.muster" or "7.muster@muster". Returns 0 if that is no job of this cluster. */
uint64_t job_id_from_name(const struct state *state, const char *name);

/* Refuses with UNKNOWN_JOB or JOB_FINISHED if there is no such unfinished job. */
struct outcome job_find(const struct state *state, const char *name, struct job **job);

/* Fills in an output path: %j is the job's number, %J its full id, %% a percent sign. The caller
 * frees the result. */
char *job_expand_path(const struct state *state, const JobRecord *job, const char *pattern);
