/* fit_counter.h - whether one job fits, kept up to date as other jobs come and go, at a cost that
 * does not depend on the size of the cluster. */
#pragma once

#include "model/placement/fit.h"
#include "model/placement/fit_tasks.h"

struct fit_counter {
    struct fit_request request;
    struct room room;
    int64_t *parts;         /* how many of each chunk would fit by themselves */
    struct task_room tasks; /* for the unit NODE_OF_TASKS */
};

struct fit_counter fit_counter_new(struct fit_request request,
                                   const struct room *room); /* copies the room */
void fit_counter_free(struct fit_counter *counter);

/* As room_adjust(). */
void fit_counter_adjust(struct fit_counter *counter, const Needs *needs, const struct fit *fit,
                        enum holding what, int64_t times);

/* fit_counter_may_fit() can be wrong in saying yes, if the job's chunks differ. fit_counter_fits()
 * then looks at all nodes. */
bool fit_counter_may_fit(const struct fit_counter *counter);
bool fit_counter_fits(struct fit_counter *counter);
