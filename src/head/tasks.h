/* tasks.h - the leader as a switchboard between users and their jobs' nodes. It keeps nothing: a
 * call carries its return address, and whoever made it repeats it until it is answered. */
#pragma once

#include "head/sessions.h"
#include "model/outcome.h"

/* Passes the call on to its node, or else says why not. */
struct outcome tasks_forward(struct head *head, const struct session *from, const Request *request);
void tasks_answer(struct head *head, const struct session *node, TaskAnswer *answer);
