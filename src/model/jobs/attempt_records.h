/* attempt_records.h - a compact record of each attempt, kept for years. None is held in memory.
 *
 * They are stored by the day of their end and then by owner, so that one user's month is thirty
 * short runs of keys, and the oldest expire from the front. A second shelf finds them by job. */
#pragma once

#include "model/state/state.h"

/* For an attempt that is over, or a job that ends while it waits and may then have no ending. */
void record_attempt(struct state *state, const JobRecord *job, const Ending *ending,
                    int64_t charge);

/* Whether every finished job has its record. */
bool attempts_are_recorded(const struct state *state);

/* When the oldest is due to be destroyed, or NEVER. */
int64_t attempt_records_due_ms(const struct state *state);
void attempt_records_expire(struct state *state, int most);

/* Where a record is. Zeroed, it stands before all. */
struct attempt_place {
    int64_t day;
    char owner[MAX_USER_LENGTH + 1];
    uint64_t job_id;
    int64_t attempt;
};

/* These move on to the next record and return it for the caller to free, or else NULL. The first
 * goes by day and owner, and takes only those `owners` if it is given any. The second goes by job,
 * up to that id. */
AttemptRecord *next_attempt_by_day(const struct state *state, struct attempt_place *place,
                                   char *const *owners, size_t owner_count, int64_t last_day);
AttemptRecord *next_attempt_by_job(const struct state *state, struct attempt_place *place,
                                   uint64_t last_id);
