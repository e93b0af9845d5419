/* namespace.h - what PMIx is told of a step. */
#pragma once

#include "step/ranks.h"

/* Registers the step under that name, and the ranks of this node. Exits if it cannot. */
void register_step(const char *name, const StepLaunch *launch, const struct ranks *ranks);

/* Exits unless the call has succeeded. */
void check_pmix(int status, const char *what);
