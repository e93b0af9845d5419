/* upkeep.h - what the leader proposes because time has passed. */
#pragma once

#include "head/head.h"

struct upkeep *upkeep_new(struct head *head);
void upkeep_reset(struct upkeep *upkeep);
