/* pretend.h - a spool that starts no process. An attempt of `sleep` lasts until it is stopped or
 * ended here, and any other is over at once. */
#pragma once

#include "agent/spool.h"

/* The one that the last agent_start() has opened. */
struct spool *newest_spool(void);

/* Ends an attempt that has only this node, if there is one. */
bool end_one_attempt(struct spool *spool);

/* What its attempts have used, for the caller to free. */
Uses *pretended_uses(const struct spool *spool);
