/* logue.h - the site's prologue and epilogue, run as the agent's user with OpenPBS's arguments.
 * What they print goes to `output`. */
#pragma once

#include "wire/wire.h"

/* Returns NULL if the job may start, and else its ending, which the caller owns. */
Ending *run_prologue(const Launch *launch, int output);
void run_epilogue(const Launch *launch, const Ending *ending, int64_t session, int output);
