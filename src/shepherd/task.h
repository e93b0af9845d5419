/* task.h - the programs that a job's owner starts in it from elsewhere, as their shepherd keeps
 * them.
 *
 * Each call comes on a connection of its own from the agent. Output is kept until a later call
 * shows that it has arrived, so heads, agent and relays may all fail in between. */
#pragma once

#include <poll.h>

#include "shepherd/job.h"

struct job_tasks *tasks_open(const char *spool_record, const struct job_context *context,
                             struct error *error);
void tasks_close(struct job_tasks *tasks);

/* Waits for one of `others`, or up to `wait_ms`, and serves the tasks meanwhile. It may return
 * early. */
void tasks_poll(struct job_tasks *tasks, struct pollfd *others, size_t count, int64_t wait_ms);

/* Call for each child that has been reaped. */
void tasks_note_exit(struct job_tasks *tasks, pid_t pid, int64_t exit_status);

/* To all steps, or to one; see wire/signal_target.h. */
void tasks_signal(struct job_tasks *tasks, int64_t target, int signal);

bool tasks_have_run(const struct job_tasks *tasks);

/* Who hears of the tasks' deaths while the job ends. A caller on another node must not before the
 * heads hear why, lest its script take that for its own failure. */
enum audience {
    ONLY_THE_TERMINAL, /* the task that an interactive job consists of */
    STEPS_TOO,
    ALL_THAT_HAVE_BEGUN, /* since callers in the job's script would keep it until SIGKILL */
};

/* Has each step tell its srun that it is cancelled. */
void tasks_announce_end(struct job_tasks *tasks);

/* No task starts from now on, and steps end for that reason. */
void tasks_wind_up(struct job_tasks *tasks, enum audience audience, StepRecord__End why);

/* Whether a caller from outside this node is still fetching the end of a step. */
bool tasks_owe_last_words(const struct job_tasks *tasks);

/* Of the task that an interactive job consists of. */
struct interactive_task {
    pid_t pid;        /* 0 until it is started */
    bool is_settled;  /* its caller has its exit status */
    int64_t heard_ms; /* from its caller */
};

struct interactive_task tasks_interactive(const struct job_tasks *tasks);
