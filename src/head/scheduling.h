/* scheduling.h - run the scheduler when something has changed, and propose what it decides. */
#pragma once

#include "head/head.h"

struct scheduling *scheduling_new(struct head *head);
void scheduling_reset(struct scheduling *scheduling);
void scheduling_note_change(struct scheduling *scheduling);
