/* scheduler.h - one end of a move: Slurm or PBS through its commands, or muster.
 *
 * The functions of this folder end the program if a scheduler fails them. That is always safe,
 * since the move goes on when it is run again. */

#pragma once

#include "base/error.h"
#include "base/file.h"
#include "base/tree.h"
#include "base/words.h"
#include "muster.h"
#include "wire/move.pb-c.h"

/* A node that the move has closed has this for its reason, in either scheduler. */
#define MOVE_REASON "kept by muster move"

#define EACH_MOVED_JOB(job, round)                                                                 \
    for (MovedJob * job, **job##_at = (round)->jobs;                                               \
         job##_at && job##_at < (round)->jobs + (round)->n_jobs && (job = *job##_at); job##_at++)

struct moved_node {
    const char *name;
    struct tree_link link;
    bool is_up, is_busy, is_closed;
    bool is_closed_by_move;
    int64_t ncpus;
};

struct job_files {
    struct text script;
    struct words environment;
};

struct scheduler {
    const char *name;
    struct path bin; /* where its commands are; muster has those of both dialects */
    const struct dialect_calls *calls;
    const struct control_calls *control;
    struct muster *muster; /* NULL but for muster */
    char *state_directory; /* of Slurm's controller, once it is known */
};

/* What goes by the dialect, whichever scheduler speaks it. */
struct dialect_calls {
    /* All unfinished jobs, in the order of their turns. */
    MoveRound *(*list_jobs)(struct scheduler *scheduler);

    /* Completes the options of a waiting job, as far as the listing has not. May be NULL. */
    void (*describe)(struct scheduler *scheduler, MovedJob *job, const struct job_files *files);

    /* Adds the options for an array and for dependencies. Either text may be empty. */
    void (*add_options)(struct words *to, const char *indices, const char *depend);

    /* Submits to muster, under the submit_as() of the caller, or only tries to. */
    bool (*adopt)(struct muster *muster, const MovedJob *job, char **options,
                  struct job_files *files, bool is_trial, struct error *error);

    /* The command that submits it held, from the script at that path. It may change the script. */
    void (*submit_command)(struct words *to, const MovedJob *job, char *const *options,
                           struct job_files *files, const char *path);
};

/* What goes by the scheduler. */
struct control_calls {
    bool (*read_files)(struct scheduler *scheduler, const MovedJob *job, struct job_files *files,
                       struct error *error);

    /* These two may fail for some of the jobs. A listing shows what has come of them. */
    void (*pin)(struct scheduler *scheduler, const MoveRound *round);
    void (*cancel)(struct scheduler *scheduler, const MoveRound *round, bool by_new_ids);

    /* Leaves the job with that id only the holds that its parts say. */
    void (*unpin)(struct scheduler *scheduler, const MovedJob *job, const char *id);

    void (*list_nodes)(struct scheduler *scheduler, struct tree *nodes);
    void (*set_node)(struct scheduler *scheduler, const char *name, bool is_closed);

    /* Gives muster the next job id, reservations and past usage. NULL for muster. */
    void (*carry_site)(struct scheduler *scheduler, struct scheduler *to, bool is_dry_run);
};

extern const struct dialect_calls slurm_dialect, pbs_dialect;
extern const struct control_calls slurm_control, pbs_control, muster_control;

/* scheduler.c. The command is in the scheduler's folder, and `argv` is ended by NULL. The first
 * adds what it prints to `output`, which may be NULL. The caller frees the second's result. */
bool try_command(const struct scheduler *scheduler, const char *const *argv, struct text *output,
                 struct error *error);
char *command_output(const struct scheduler *scheduler, const char *const *argv);

/* Runs it as the job's owner, with the job's environment. */
bool run_as_owner(const struct scheduler *scheduler, const MovedJob *job, const struct words *argv,
                  const struct job_files *files, int output, struct error *error);

/* Runs the command with all of `ids` after it, a few hundred at a time. */
void run_for_each(const struct scheduler *scheduler, const char *const *command,
                  const struct words *ids);

void require_muster(const struct muster *muster, enum muster_status status);

/* The node belongs to the tree, which nodes_free() empties. */
struct moved_node *node_named(struct tree *nodes, const char *name);
struct tree nodes_of(struct scheduler *scheduler);
void nodes_free(struct tree *nodes);

/* NULL if it is not set. */
const char *job_variable(const struct job_files *files, const char *name);
void job_files_free(struct job_files *files);

__attribute__((format(printf, 2, 3))) void add_job_option(MovedJob *job, const char *format, ...);
void add_job_part(MovedJob *job, const char *indices, const char *holds);

/* Sets its `depend`, and adds the jobs that this names to its `parents`. */
void set_dependencies(MovedJob *job, const char *depend);

/* Of all its parts. The caller frees it. */
char *waiting_indices(const MovedJob *job);

/* The holds that all its parts have. */
const char *common_holds(const MovedJob *job);

/* slurm_listing.c and pbs_listing.c: what list_jobs() makes of the command's output, which they
 * cut to pieces. The first needs the text that ends each column, and whether jobs age. */
char *squeue_format(const char *separator);
MoveRound *read_squeue(char *text, const char *separator, bool is_multifactor);
MoveRound *read_qstat(const char *text, struct error *error);

/* slurm_site.c */
char *slurm_setting(const struct scheduler *scheduler, const char *name); /* the caller frees it */
void carry_slurm_site(struct scheduler *slurm, struct scheduler *to, bool is_dry_run);
void carry_next_id(struct scheduler *to, const char *id, bool is_dry_run);

/* The value after "KEY=" in what scontrol shows, up to a blank; "" for none. The caller frees it.
 */
char *shown_value(const char *text, const char *key);
