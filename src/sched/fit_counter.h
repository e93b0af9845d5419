/* fit_counter.h - whether one job fits, kept up to date as other jobs come and go, at a cost that
 * does not depend on the size of the cluster. */
#pragma once

#include "model/placement/fit.h"

struct gauge {
    struct ask ask;
    struct room room;
    int64_t *parts; /* how many of each chunk would fit by themselves */
};

struct gauge gauge_new(struct ask ask, const struct room *room); /* copies the room */
void gauge_free(struct gauge *gauge);

/* As room_adjust(). */
void gauge_adjust(struct gauge *gauge, const JobRecord *job, const struct fit *fit,
                  enum holding what, int64_t times);

/* The first may say yes wrongly of a job whose chunks differ. The second then looks at all nodes.
 */
bool gauge_may_fit(const struct gauge *gauge);
bool gauge_fits(struct gauge *gauge);
