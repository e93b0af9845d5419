/* paths.h - from what -o, -e and -k say to the absolute patterns that the cluster takes. */
#pragma once

#include "dialect/pbs/submission.h"

/* With `given_only`, leaves unset a path that no option has named. */
void complete_paths(struct submission *submission, bool given_only);
