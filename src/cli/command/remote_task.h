/* remote_task.h - a task on one of a job's nodes, joined to this process's standard streams. */
#pragma once

#include "muster.h"

/* Starts it, passes on input if asked to, and signals and the terminal's size, and prints its
 * output until it ends. No outage of the heads makes it give up. */
enum muster_status run_remote(struct muster *muster, struct muster_task *task,
                              struct muster_task_program program, bool with_input);

/* The same, and if stdin is a terminal the task gets one too. */
enum muster_status run_in_terminal(struct muster *muster, struct muster_task *task,
                                   struct muster_task_program program);
