/* mailing.h - the leader empties the outbox. */
#pragma once

#include "head/head.h"

struct mailing *mailing_new(struct head *head);
void mailing_reset(struct mailing *mailing);
void mailing_note_change(struct mailing *mailing);
