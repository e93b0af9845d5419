/* adoption.h - submitting for another user. It is for muster's own commands, and no part of the
 * library's interface. */

#pragma once

#include "muster.h"
#include "wire/commands.pb-c.h"

/* The submissions and trials that follow are that owner's, until this is called with NULL. Its
 * `submit` is not read. Any manager may make such a trial, and only root such a submission. */
void submit_as(struct muster *muster, const AdoptJob *adoption);

/* As muster_try_job(), for what muster_submit() takes. */
enum muster_status try_submission(struct muster *muster, const struct muster_setting *settings,
                                  size_t count, muster_visit *visit, void *context);
