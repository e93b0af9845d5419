/* move.h - carry waiting jobs and idle nodes from one scheduler to another.
 *
 * A job is pinned where it is, by a hold that its owner cannot release. Only then is it made in the
 * other scheduler, held. It is cancelled in the first after that, and released last of all. A
 * journal says how far that has come, so the program can be killed at any moment. */

#pragma once

#include "move/scheduler.h"

struct site_move {
    struct scheduler *from, *to;
    struct path journal;      /* a folder */
    struct muster *submitter; /* a handle of its own, whose request ids come from the journal */
    const struct tree *chosen_nodes; /* of struct moved_node; NULL for all */
    bool is_dry_run;
};

/* round.c: finishes or undoes the round that an earlier run has left, and then moves the jobs that
 * can move now. Returns how many jobs are still in the first scheduler. */
size_t move_jobs(struct site_move *move);

/* choice.c. The first gives each job that cannot move its `stays`: a job moves only with all those
 * that it depends on, or that depend on it. The second takes those out of the round. */
void keep_dependents_together(MoveRound *round);
void report_and_drop_staying(MoveRound *round, const char *scheduler);

/* The jobs of a round by their ids, for job_with_id(). The caller frees it. */
struct job_index {
    MovedJob **jobs;
    size_t count;
};

struct job_index index_jobs(const MoveRound *round);
MovedJob *job_with_id(struct job_index index, const char *id); /* or NULL */

/* making.c. Both fail if the second scheduler refuses the job. Beside success, the first gives a
 * warning or "". */
bool try_making(struct site_move *move, MovedJob *job, struct job_files *files,
                struct error *error);
bool make_job(struct site_move *move, const MoveRound *round, struct job_index index, MovedJob *job,
              struct error *error);

/* journal.c. The first waits for any other run, and for the commands that a killed one has left. */
void journal_open(const struct site_move *move);
MoveRound *
journal_load(const struct site_move *move); /* with its new ids; NULL if none is under way */
void journal_save(const struct site_move *move, const MoveRound *round);
void journal_note_made(const struct site_move *move, const MovedJob *job);
void journal_close_round(const struct site_move *move, const MoveRound *round);

/* nodes.c. The first comes before any job is moved. The second returns how many have yet to move.
 */
void close_nodes(struct site_move *move);
size_t open_idle_nodes(struct site_move *move);
