/* receipt.h - the answers that users' requests got, so that a retry changes nothing twice. */
#pragma once

#include "model/outcome.h"
#include "model/state.h"

typedef struct outcome perform_fn(struct state *state, const UserCommand *command);

/* Returns the answer that the request got before, or else performs it and remembers the answer. */
struct outcome perform_once(struct state *state, const UserCommand *command, perform_fn *perform);

/* When the oldest receipt is due to be destroyed, or NEVER. */
int64_t receipts_due_ms(const struct state *state);
void receipts_expire(struct state *state, size_t max_receipts);
