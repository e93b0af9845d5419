/* sockets.h - which of a node's sockets a job's CPUs and GPUs lie at. The agent picks the very
 * CPUs.
 *
 * A room knows only how many CPUs are free, so a forecast of whole sockets errs on the safe side.
 */
#pragma once

#include "model/state/state.h"

/* For a job that starts or resumes, before it is counted: the fewest sockets, next to its GPUs, and
 * the fullest of those that will do. It notes them in its shares. */
void choose_sockets(const struct state *state, JobRecord *job);

/* Counts them as held, or with -1 no longer. */
void count_sockets(struct state *state, const struct job *job, int64_t times);

/* How many of the node's sockets are free when so many of its CPUs are: going by where its jobs lie
 * now, and wherever they may lie. */
int64_t whole_sockets(const struct state *state, const struct node *node, int64_t free_cpus);
int64_t sure_sockets(const struct state *state, const struct node *node, int64_t free_cpus);

/* False only for a job that asks for sockets, and would get parts of some. */
bool has_whole_sockets(const struct state *state, const Needs *needs, const struct fit *fit);
