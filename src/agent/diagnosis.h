/* diagnosis.h - tell a launch that failed through the node's fault from one that failed through its
 * job's, so that one bad node cannot eat the queue, and no user's jobs can take a node out.
 *
 * No job is evidence enough. A launch that fails in a step of the node's, or the third in a row
 * that the prologue refuses, only starts a probe, and its ending is withheld meanwhile so that no
 * other job gets its CPUs. The node is faulty if the probe fails, or if three different users have
 * been refused in a row. It is probed again, ever less often, until it passes. */
#pragma once

#include "agent/spool.h"

enum {
    MAX_FAULT_BYTES = 250 /* the heads take no more */
};

struct diagnosis_handlers {
    void (*ended)(void *context, struct attempt *attempt); /* its ending may now be reported */
    void (*changed)(void *context); /* the fault has, and no ending is withheld any more */
};

/* `attempts` are the agent's. */
struct diagnosis *diagnosis_new(struct loop *loop, struct spool *spool, const struct tree *attempts,
                                const struct diagnosis_handlers *handlers, void *context);

/* Call when an attempt has got its ending. */
void diagnosis_consider(struct diagnosis *diagnosis, struct attempt *attempt);

void diagnosis_probe(struct diagnosis *diagnosis);

/* Why the node can launch no job, or "". */
const char *diagnosis_fault(const struct diagnosis *diagnosis);
