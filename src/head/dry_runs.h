/* dry_runs.h - tell operators what their files of settings would change, one file after another and
 * a few milliseconds at a time. */
#pragma once

#include "head/head.h"

struct dry_runs *dry_runs_new(struct head *head);
void dry_runs_reset(struct dry_runs *runs);

/* Takes over the request, whose read has been confirmed, and answers it later. */
void dry_runs_add(struct dry_runs *runs, uint64_t session, Request *request);
