/* exclusion.h - whether a chunk's not_hosts names a node.
 *
 * That is asked of every node, and a list may name most of them. So the lists that were last asked
 * are kept as sets. Which those are differs from head to head, and changes nothing but speed. */
#pragma once

#include "model/state/state.h"

struct exclusions *exclusions_new(void);
void exclusions_free(struct exclusions *exclusions);
void exclusions_forget(struct exclusions *exclusions); /* for when the roster changes */

/* Call it before a job's chunks are asked: they may lie in memory where another job's have lain. */
void exclusions_turn_to(struct exclusions *exclusions, const Needs *needs);
bool excludes(const struct state *state, size_t chunk, const char *not_hosts,
              const struct node *node);
