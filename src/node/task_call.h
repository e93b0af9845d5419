/* task_call.h - the far end of a link from the agent, in a shepherd or a reader. Both functions
 * block, for a few seconds at most. */
#pragma once

#include "wire/wire.h"

/* Returns an owned call, or NULL. */
TaskCall *receive_call(int fd);
void send_answer(int fd, TaskAnswer *answer);
