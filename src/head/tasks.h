/* tasks.h - the leader as a switchboard between users and their jobs' nodes.
 *
 * Each call goes out under a random ticket, and is answered at most once: only on the link that it
 * went out on, and to whoever made it. Nothing else is kept, since a caller repeats a call until it
 * is answered. */
#pragma once

#include "head/sessions.h"
#include "model/state/outcome.h"

struct task_router *tasks_new(struct head *head);
void tasks_reset(struct task_router *tasks);

/* Passes the call on to its node, or else says why not. */
struct outcome tasks_forward(struct task_router *tasks, const struct session *from,
                             const Request *request);
void tasks_answer(struct task_router *tasks, const struct session *node, TaskAnswer *answer);

/* Proposes them, unless they are known. */
void tasks_record_steps(struct task_router *tasks, const struct session *node, StepBatch *batch);
