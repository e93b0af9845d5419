/* launcher.h - muster-step: on one node, and as the job's owner, the tasks of one step.
 *
 * A step's launchers are a tree. Its root runs on the job's first node, and talks to srun. Each
 * talks to its parent on its standard streams, and starts its children itself. */
#pragma once

#include <sched.h>

#include "step/channel.h"
#include "step/messages.h"
#include "step/ranks.h"

struct task_output {
    struct local_task *task;
    int fd; /* -1 at its end */
    uint32_t stream;
    int file; /* that labelled lines go to, or -1 for srun */
    struct text partial;
};

struct local_task {
    struct launcher *launcher;
    uint32_t rank, local;
    pid_t pid; /* 0 once it has been reaped */
    int64_t exit_status;
    bool is_reported;
    int64_t peak_bytes;

    int input;      /* -1 at its end */
    uint64_t taken; /* of the step's input */
    struct task_output output[2];

    struct pmi_client *pmi; /* or NULL */
    bool is_in_mpi;         /* so its death would leave the others waiting */
};

/* A child in the tree. */
struct branch {
    struct launcher *launcher;
    struct channel *channel;
    uint64_t taken;
    StepUse use;
    bool has_begun, is_closed;
    bool is_in_fence[RANK_DATA__PURPOSE__PMIX_FENCE + 1];
};

struct fence {
    struct text data;
    bool has_own; /* this node's tasks are in it */
};

struct launcher {
    const StepLaunch *launch;
    const StepSpec *spec;
    const StepShare *share; /* NULL if the step has no tasks here */
    struct ranks ranks;
    struct local_task *tasks;
    size_t task_count;
    struct channels channels;
    struct branch *branches;
    size_t branch_count;

    struct text from_parent, to_parent;
    bool has_parent, has_all_begun;
    struct text input;    /* from `input_taken` on */
    uint64_t input_taken; /* by all tasks here and beneath */
    bool input_has_ended;

    struct fence fences[RANK_DATA__PURPOSE__PMIX_FENCE + 1];
    struct pmi_server *pmi; /* each NULL unless it is offered */
    struct pmix_door *pmix;
    struct step_root *root; /* NULL in the others */

    StepUse use;
    int64_t started_ms, sample_ms;
    int64_t kill_ms; /* 0 until the step is stopped */
};

/* tree.c: what goes where. */
void start_branches(struct launcher *launcher);
void serve_branches(struct launcher *launcher);
bool branches_are_closed(const struct launcher *launcher);
bool is_congested(const struct launcher *launcher);
void take_from_above(void *context, const StepMessage *message);
void send_up(struct launcher *launcher, const StepMessage *message);
void send_down(const struct launcher *launcher, const StepMessage *message);
void enter_fence(struct launcher *launcher, RankData__Purpose purpose, struct bytes data);

/* Asks the root to end the whole step. */
__attribute__((format(printf, 3, 4))) void stop_step(struct launcher *launcher, StepRecord__End end,
                                                     const char *format, ...);

/* local_tasks.c */
void start_tasks(struct launcher *launcher);
void watch_tasks(struct launcher *launcher, struct readiness *turn);
void reap_tasks(struct launcher *launcher);
bool tasks_are_over(const struct launcher *launcher);
void resize_terminal(const struct launcher *launcher, const TerminalSize *size);

/* task_process.c: in a child whose standard streams are in place. */
__attribute__((noreturn)) void become_rank(const struct local_task *task);
void describe_step(const struct launcher *launcher); /* in our own variables */
void describe_rank(const struct local_task *task);

/* binding.c: for a child. Each exits if it cannot be done. */
void bind_cpus(const struct local_task *task);
void bind_gpus(const struct local_task *task);

/* received_file.c: for a child. Returns its exit status. */
int receive_file(const BroadcastFile *file);

/* use.c: measures the tasks, holds them to the step's memory, and tells the parent. */
void sample_use(struct launcher *launcher);

/* root.c */
struct step_root *root_new(struct launcher *launcher);
void root_take(struct step_root *root, const StepMessage *message); /* that has come up */
void take_order(void *launcher, const StepMessage *message);        /* from srun or sattach */
void root_watch(struct step_root *root, struct readiness *turn);
void root_announce_end_of_job(struct step_root *root);
void root_finish(struct step_root *root);
int attach_to_step(const StepLaunch *launch); /* for sattach; returns the exit status */

/* pmi.c: versions 1 and 2 of PMI. */
struct pmi_server *pmi_new(struct launcher *launcher);
int pmi_connect(struct local_task *task); /* returns the task's end, or -1 */
void pmi_watch(struct local_task *task, struct readiness *turn);
void pmi_leave_fence(struct pmi_server *server, struct bytes pairs);

/* pmix_door.c */
struct pmix_door *pmix_open(struct launcher *launcher); /* and sets our own variables */
void pmix_watch(struct pmix_door *door, struct readiness *turn);
void pmix_listen(void *context); /* of a door: takes what muster-pmix has said */
void pmix_take(struct pmix_door *door, const StepMessage *message);
