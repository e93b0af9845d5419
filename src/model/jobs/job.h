/* job.h - a job's life. Only job_move() changes a job's state, and it keeps every index, counter
 * and stored record in step.
 *
 *     QUEUED <-> HELD <-> WAITING        any state -> FINISHED
 *     QUEUED -> RUNNING <-> SUSPENDED,  from either to EXITING,
 *     and from all three back to one of the first to run again */
#pragma once

#include "model/jobs/holds.h"
#include "model/state/job_id.h"
#include "model/state/job_state.h"
#include "model/state/outcome.h"
#include "model/state/phrase.h"
#include "model/state/state.h"

/* Takes over the record, and indexes the job in the state that it names. */
struct job *job_add(struct state *state, JobRecord *record);
void job_free(struct job *job);

void job_save(struct state *state, struct job *job);

/* A job that moves to RUNNING has its shares and start time set already. One that moves to FINISHED
 * goes to history, and is freed. */
void job_move(struct state *state, struct job *job, JobState to);

/* Moves a job that is not to run to where it belongs now: HELD, WAITING or QUEUED. */
void job_wait(struct state *state, struct job *job);
JobState job_waiting_state(const struct state *state, const JobRecord *job);

/* Whether it has no hold, dependency or start time to wait for. */
bool job_is_eligible(const struct state *state, const JobRecord *job);

/* Keeps `eligible_ms`, which is NEVER while the job is not. */
void note_eligibility(const struct state *state, JobRecord *job);

/* Takes over the record, which may differ from the job's own in all but its id and its shares. */
void job_replace(struct state *state, struct job *job, JobRecord *record);

/* As qstat shows it. */
const char *job_state_letter(const struct state *state, const JobRecord *job);

/* Refuses with UNKNOWN_JOB or JOB_FINISHED if there is no such unfinished job, and with BAD_STATE
 * if it is an element that has yet to start. */
struct outcome job_find(const struct state *state, const char *name, struct job **job);

enum {
    MAX_MILESTONE_BYTES = 255
};

/* Takes over the phrase as a line of the job's trace, and leaves saving the job to the caller. */
void add_milestone(const struct state *state, JobRecord *job, Phrase *what);

/* For a job that has finished. */
enum fate fate_of(const JobRecord *job);
void post_job_event(struct state *state, struct job_event job_event);

/* Tells the job's dependents and its owner that an attempt, or an array's first, has started. */
void tell_of_start(struct state *state, const JobRecord *job);
