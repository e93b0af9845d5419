/* survey.h - what a relay can say about the heads from their beacons, with or without a leader. */
#pragma once

#include "net/uplink.h"

/* Whether every head that can be reached has answered that survey. */
bool survey_is_complete(const struct uplink *uplink, uint64_t number);

/* The cluster, then its heads, then its nodes. The caller frees the reply. */
Reply *survey_report(const struct uplink *uplink, uint64_t number);

/* Says why a request has no answer yet. */
void survey_explain_wait(const struct uplink *uplink, int64_t patience_ms, struct text *why);
