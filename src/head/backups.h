/* backups.h - hand a manager a backup, piece by piece, from one read transaction.
 *
 * The first reply has only a cursor, and so do those that wait for a checkpoint. STATUS__BUSY means
 * that this head does not have the backup that the cursor names, which must begin again. */
#pragma once

#include "head/head.h"

struct backups *backups_new(struct head *head);
void backups_reset(struct backups *backups);

/* The caller frees the reply. */
Reply *backups_answer(struct backups *backups, const Caller *caller, const char *cursor);
