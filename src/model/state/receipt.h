/* receipt.h - the answers that users' requests got, so that a retry changes nothing twice. */
#pragma once

#include "model/state/outcome.h"
#include "model/state/state.h"

/* Where a request's receipt belongs. */
struct receipt_slot {
    struct key key;
    uint64_t fingerprint;
};

/* Returns true, with its answer, if the request has been performed before. Else the caller performs
 * it, and has the outcome remembered in that slot. */
bool receipt_recall(struct state *state, const UserCommand *command, struct receipt_slot *slot,
                    struct outcome *outcome);
void receipt_remember(struct state *state, const struct receipt_slot *slot,
                      const struct outcome *outcome);

/* A retry must get the first answer word for word, and only the build that refused a request knows
 * its words. So the text is stored, but outside the state hash. Nothing is decided by it. */
void receipt_keep_wording(struct state *state, const struct key *key, Receipt *receipt,
                          const char *text);

/* When the oldest receipt is due to be destroyed, or NEVER. */
int64_t receipts_due_ms(const struct state *state);
void receipts_expire(struct state *state, size_t max_receipts);
