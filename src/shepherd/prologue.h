/* prologue.h - the site's prologue and epilogue, run as the agent's user with OpenPBS's arguments.
 * What they print goes to `output`. */
#pragma once

#include "base/error.h"
#include "wire/wire.h"

/* Returns NULL if the job may start, and else its ending, which the caller owns. */
Ending *run_prologue(const Launch *launch, int output, int64_t *status);

/* Runs it for no job, in the agent's own name and with MUSTER_PROBE=1. No epilogue follows, since
 * one might clear up after that user. Returns its exit status, and says in `error` how it ended. */
int probe_prologue(const char *prologue, int64_t timeout_s, struct error *error);

void run_epilogue(const Launch *launch, const Ending *ending, int64_t session, int output);
