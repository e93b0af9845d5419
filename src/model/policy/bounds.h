/* bounds.h - resources_min and resources_max. */
#pragma once

#include "model/state/state.h"

/* Whether the job is within those of the queue and of the server. With a fit, it is judged by what
 * it would take there. */
struct outcome check_bounds(const struct state *state, const JobRecord *job,
                            const struct queue *queue, const struct fit *fit);

/* How much the job keeps from others of what `bound` is about. Its nodect is distinct nodes, and no
 * time limit is NEVER. */
int64_t measure_held(const struct state *state, const JobRecord *job, const struct fit *fit,
                     const Amount *bound);
