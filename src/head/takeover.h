/* takeover.h - when a head of a bare pair may go on alone: on a manager's word, or once the
 * server's fence_command has made sure that the other is off. */
#pragma once

#include "head/head.h"
#include "model/state/outcome.h"

struct takeover *takeover_new(struct head *head);
struct outcome takeover_by_hand(struct takeover *takeover, const Caller *caller);

/* Notes how the pair stands; call whenever an entry has been applied. Returns whether there is a
 * silent partner to be fenced. */
bool takeover_observe(struct takeover *takeover);

/* Why this head has gone on alone, until takeover_told() is called. Else "". */
const char *takeover_reason(const struct takeover *takeover);
void takeover_told(struct takeover *takeover);

/* How fencing is going, for `muster status`. Else "". */
const char *takeover_trouble(const struct takeover *takeover);
