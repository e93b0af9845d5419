/* qsub_wait.h - the ways in which qsub stays with its job. Each returns qsub's exit status. */
#pragma once

#include "muster.h"

/* -W block=true */
int await_exit(struct muster *muster, const char *job);

/* -I. With no command, the owner gets a login shell. */
int attach_terminal(struct muster *muster, const char *job, char *const *command);
