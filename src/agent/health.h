/* health.h - run the node's health check again and again.
 *
 * The check is named in the node's own configuration, and not in the cluster's policy: it runs as
 * root, and a manager is not root. */
#pragma once

#include "net/host.h"

/* Called after the first check, and whenever the result changes. "" means that the node is well. */
typedef void health_fn(void *context, const char *sickness);

struct health *health_start(struct host *host, health_fn *changed, void *context);

/* Checks once more, now, and calls `then` after `changed`. */
void health_check_afresh(struct health *health, loop_fn *then, void *context);
