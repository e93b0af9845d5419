/* upkeep.h - what the leader proposes of its own accord: expiry, and news of Raft, formats and
 * hashes.
 */
#pragma once

#include "head/head.h"

struct upkeep *upkeep_new(struct head *head);
void upkeep_reset(struct upkeep *upkeep);

/* Call when an entry has been applied. */
void upkeep_note_backlog(struct upkeep *upkeep);

/* Call when Raft's members have changed. */
void upkeep_note_change(struct upkeep *upkeep);
