#include "model/format1/format1.h"

#include "model/jobs/attempt_records.h"
#include "model/jobs/deferred_work.h"
#include "model/state/job_store.h"
#include "model/state/receipt.h"

static void keep_wording_in_receipt(struct state *state, const struct key *key, Receipt *receipt,
                                    const char *text)
{
    (void)state, (void)key;
    receipt->text = lend(text);
}

static struct outcome issue_ids_at_any_pace(struct state *state, int64_t count)
{
    (void)state, (void)count;
    return done();
}

static struct outcome allow_any_priority(const struct state *state, const Caller *caller,
                                         JobRecord *job, int64_t before)
{
    (void)state, (void)caller, (void)job, (void)before;
    return done();
}

static struct outcome allow_any_signal(const struct state *state, const JobRecord *job,
                                       int64_t signal)
{
    (void)state, (void)job, (void)signal;
    return done();
}

static void rerun_for_free(const Caller *caller, JobRecord *job)
{
    (void)caller, (void)job;
}

/* Heads of two releases may have worded one answer differently, so the text leaves the hash. Other
 * sentences are the same on every head, and stay. */
static bool move_wording_out_of_receipts(struct state *state, struct key *cursor)
{
    struct bytes packed;

    if (*cursor->data != SHELF_RECEIPTS)
        *cursor = key_on(SHELF_RECEIPTS);
    for (int count = 0; count < SLICE_JOBS; count++) {
        if (!records_next(state->records, cursor, &packed))
            return false;

        Receipt *receipt = must(WIRE_UNPACK(receipt, packed));

        if (*receipt->text) {
            receipt_keep_wording(state, cursor, receipt, receipt->text);
            wire_set(&receipt->text, "");
            records_save(state->records, *cursor, receipt);
        }
        wire_free(receipt);
    }
    return true;
}

/* Finished jobs stay in the old form until they expire. */
static bool move_unfinished_jobs(struct state *state, struct key *cursor)
{
    struct bytes packed;

    if (*cursor->data != SHELF_FORMAT1_JOBS)
        *cursor = key_on(SHELF_FORMAT1_JOBS);
    for (int left = SLICE_JOBS; left > 0;) {
        if (!records_next(state->records, cursor, &packed))
            return false;

        JobRecord *job = format1_unpack_job(packed);

        job_store_save(state, SHELF_JOBS, job);
        left -= weigh_for_slice(job);
        wire_free(job);
    }
    return true;
}

/* Those that have finished since have their records already. */
static bool record_finished_jobs(struct state *state, struct key *cursor)
{
    struct bytes packed;

    if (*cursor->data != SHELF_HISTORY)
        *cursor = key_on(SHELF_HISTORY);
    for (int left = SLICE_JOBS; left > 0; left--) {
        if (!records_next(state->records, cursor, &packed))
            return false;
        if (!is_format1_job(packed))
            continue;

        JobRecord *job = format1_unpack_job(packed);

        record_attempt(state, job, job->attempt->ending, job->charged_core_seconds);
        left -= weigh_for_slice(job);
        wire_free(job);
    }
    return true;
}

/* The cursor's shelf says which of the three is under way. */
static bool migrate(struct state *state, struct key *cursor)
{
    bool is_at_history = *cursor->data == SHELF_HISTORY,
         is_at_receipts = *cursor->data == SHELF_RECEIPTS;

    return (!is_at_history && !is_at_receipts && move_unfinished_jobs(state, cursor)) ||
           (!is_at_receipts && record_finished_jobs(state, cursor)) ||
           move_wording_out_of_receipts(state, cursor);
}

static int weigh_all_alike(const JobRecord *job)
{
    (void)job;
    return 1;
}

const struct format format1 = {
    .stored_wording = &format1_wording,
    .jobs_shelf = SHELF_FORMAT1_JOBS,
    .save_job = format1_save_job,
    .unpack_job = format1_unpack_job,
    .keep_wording = keep_wording_in_receipt,
    .pace_job_ids = issue_ids_at_any_pace,
    .cap_priority = allow_any_priority,
    .check_signal = allow_any_signal,
    .note_rerun = rerun_for_free,
    .weigh_for_slice = weigh_all_alike,
    .max_chunks_bytes = SIZE_MAX,
    .migrate = migrate,
};
