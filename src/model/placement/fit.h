/* fit.h - fitting a job's chunks into the room that nodes have. Admission asks this of empty nodes
 * and the scheduler of busy ones, so a job that is admitted can also be placed. */
#pragma once

#include "model/placement/node_match.h"

enum {
    SEARCH_STEPS = 4000 /* the most that fit_job() adds for a job whose chunks differ */
};

/* The largest chunks go first, each to the best node that has room, by node_score.h. Leaves the
 * room as it was. */
bool fit_job(struct fit *fit, const struct fit_request *request, struct room *room);

/* Whether fit_job() would succeed, which for a job of equal parts is much quicker to tell. */
bool fit_exists(const struct fit_request *request, struct room *room);

void fit_free(struct fit *fit);
