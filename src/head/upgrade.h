/* upgrade.h - a head's part in the step from one format to the next. */
#pragma once

#include "head/head.h"

/* Ends the program if the head does not know that format. */
void require_format(const struct head *head, int64_t format);

/* Keeps a backup if the entry is the one that raises the format. */
void upgrade_before_entry(const struct head *head, const Entry *entry);

/* For a leader: the newest format that every head is ready for, or 0. */
int64_t format_of_all_heads(const struct head *head);

/* For a leader: what to add to the refusal of something that the state's format does not have yet.
 */
struct error upgrade_advice(const struct head *head);
