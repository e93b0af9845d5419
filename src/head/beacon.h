/* beacon.h - what a head says of itself. It needs no majority, so it may be out of date. */
#pragma once

#include "head/head.h"

/* The caller frees it. */
Beacon *beacon_new(const struct head *head, bool for_survey);
