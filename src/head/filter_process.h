/* filter_process.h - muster-filter, in which a site's Lua can neither stall nor crash the leader.
 */
#pragma once

#include "net/link.h"

/* The link carries FilterCalls one way, and a FilterVerdict for each the other. Closing it ends the
 * process. NULL, with errno set, if that cannot be started. */
struct link *start_filter_process(struct loop *loop, const struct link_handlers *handlers,
                                  void *context);
