/* cluster.h - the life of the cluster itself: its founding, its restoring, and its leaders. */
#pragma once

#include "model/outcome.h"
#include "model/state.h"

/* After a restore, ids go on as if jobs had come this fast ever since the backup. No cluster can.
 */
enum {
    MAX_JOBS_PER_MS = 100
};

struct outcome found_cluster(struct state *state, const Found *found);
struct outcome restore_cluster(struct state *state, const Restore *restore);

/* For a job that may have run in the time that a restore has lost. */
void hold_after_restore(JobRecord *job);

/* Whether it would tell the state anything new. */
bool leadership_is_news(const ServerRecord *server, const Leadership *leadership);
struct outcome note_leadership(struct state *state, const Leadership *leadership);

/* Replaces the server's list with copies of those heads, which may be in it. NULLs are left out. */
void set_heads(ServerRecord *server, HeadRecord *const *heads, size_t count);
