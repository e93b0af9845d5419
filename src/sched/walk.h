/* walk.h - the queued jobs in order: the lanes merged by queue priority, then fair shares, then
 * rank. */
#pragma once

#include "sched/sched.h"

/* Who has used how much of their shares, counting the jobs that a pass has started. */
struct standings {
    const struct state *state;
    int64_t now_ms;
    struct tree started;
};

struct standings standings_new(const struct state *state, int64_t now_ms);
void standings_add(struct standings *standings, const struct job *job, int64_t ncpus);
void standings_free(struct standings *standings);

/* How many queued jobs are ahead of this one. */
size_t count_ahead(const struct standings *standings, const struct job *job);

/* Text that sorts the unfinished jobs of one queue as a walk would. The caller frees it. */
char *order_key_of(const struct state *state, const struct job *job, int64_t now_ms);

/* A walk returns the first job of each shape. What stops that job stops the whole shape, so the
 * shape's next job comes only after walk_follow(). */
struct walk {
    const struct standings *standings;
    struct tree plain, fair; /* of turns */
    struct turn *turn;       /* the last one returned */
};

/* `by_length` orders by walltime, the shortest first. With a bookmark, the walk starts there. */
void walk_begin(struct walk *walk, const struct standings *standings, bool by_length,
                const struct bookmark *from);
void walk_end(struct walk *walk);

/* NULL at the end. */
const struct job *walk_next(struct walk *walk);

/* These are about the job last returned. */
void walk_follow(struct walk *walk, bool again); /* with the same job, or else its shape's next */
void walk_skip_lane(struct walk *walk);

/* Notes where the walk would go on, and empties it. */
void walk_mark(struct walk *walk, struct bookmark *bookmark);
