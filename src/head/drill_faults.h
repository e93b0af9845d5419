/* drill_faults.h - the faults of a drill. Each ends by itself, so none depends on whoever asked for
 * it.
 *
 *   crash    the process is replaced, with nothing saved or closed, by one that starts late
 *   freeze   the event loop stands still, while the kernel keeps its links open
 *   isolate  nothing passes to or from the other heads, while users still reach this one */
#pragma once

#include "head/head.h"

struct drill_faults *drill_faults_new(struct head *head);

/* The fault comes a moment later, when the request for it has been answered. */
void drill_faults_inject(struct drill_faults *drill_faults, ChangeHead__Action fault);
