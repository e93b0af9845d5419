/* mail.h - the outbox. A message is written when its event is applied, and taken out again before
 * the leader sends it, so that no two leaders send the same. */
#pragma once

#include "model/state/state.h"

/* Writes those of its messages that the job's Mail_Points ask for. */
void mail_start(struct state *state, const JobRecord *job);
void mail_end(struct state *state, const JobRecord *job);

/* Tells the coordinators, once in a period, when 75% and 90% of a budget of the job's are spent. */
void mail_budget_warnings(struct state *state, const struct job *job);

/* The oldest message after that number, for the caller to free, or NULL. */
Mail *next_mail(const struct state *state, uint64_t after);
struct outcome take_mail(struct state *state, const TakeMail *request);
