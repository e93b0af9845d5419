/* format1_pmi.h - version 1 of the protocol through which MPI ranks find each other. Each rank
 * talks to a funnel on its node, which puts the rank's descriptor before each line. srun answers
 * them all. */
#pragma once

#include "dialect/slurm/layout.h"

/* In srun. `funnels` has a socket to each node's. Returns when all have closed. */
void serve_pmi(const struct layout *tasks, const int *funnels);

/* On a node, each in a process that has the step's variables. */
int run_funnel(void);
void join_funnel(int64_t rank);
