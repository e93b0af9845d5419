/* format.h - what an entry does is fixed by the state's format_version, and never by the build.
 *
 * A new attribute row or verb has a `since`, and does not exist before that format. Where an old
 * verb is to act otherwise, the difference is a member of this struct, and the old way lives in the
 * old format's folder. */
#pragma once

#include "model/state/outcome.h"
#include "model/state/state.h"

struct format {
    /* The sentences that are stored in place of phrases, or NULL if phrases are. */
    const struct wording *stored_wording;
    /* Where unfinished jobs are stored, and how any job is. unpack_job() returns an owned record.
     */
    enum shelf jobs_shelf;
    void (*save_job)(struct records *records, struct key key, const JobRecord *job);
    JobRecord *(*unpack_job)(struct bytes packed);

    /* Keeps the text of the answer that the receipt under `key` is for. */
    void (*keep_wording)(struct state *state, const struct key *key, Receipt *receipt,
                         const char *text);
    /* Counts so many more job ids as issued, or refuses to. */
    struct outcome (*pace_job_ids)(struct state *state, int64_t count);
    /* These three keep an owner from gaining on others; see fair_play.h. */
    struct outcome (*cap_priority)(const struct state *state, const Caller *caller, JobRecord *job,
                                   int64_t before);
    struct outcome (*check_signal)(const struct state *state, const JobRecord *job, int64_t signal);
    void (*note_rerun)(const Caller *caller, JobRecord *job);
    /* How many of a slice's jobs this one counts as; see deferred_work.h. */
    int (*weigh_for_slice)(const JobRecord *job);
    size_t max_chunks_bytes; /* of one job's together, once they are filled in */
    /* Brings a slice of the records to the next format. Returns false once none is left. */
    bool (*migrate)(struct state *state, struct key *cursor);
};

const struct format *format_of(const struct state *state);

/* Whether what has that `since`, which may be 0 for 1, exists in the state's format. */
bool format_has(const struct state *state, int64_t since);

/* Whether the hash is free of all text that two releases may word differently. */
bool format_hashes_no_wording(const struct state *state);

/* Whether the step to the present format is under way, so that records may be of either. */
bool format_is_migrating(const struct state *state);
