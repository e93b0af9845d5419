/* apply.h - the only writer of the state.
 *
 * It reads no clock, file, user database or random source: time and the caller travel in the
 * entry. So every head that applies the same entries has the same records, byte for byte. */
#pragma once

#include "model/outcome.h"
#include "model/state.h"

/* Hears the outcome of each command, in order. It must not change the state. */
typedef void outcome_fn(void *context, const struct outcome *outcome);

/* `report` may be NULL. */
void apply_entry(struct state *state, const Entry *entry, outcome_fn *report, void *context);

/* An entry of one command, for callers that have no log. */
struct outcome apply_command(struct state *state, const Command *command, int64_t time_ms);

/* Whether earlier commands have left work for Expire commands. */
bool has_backlog(const struct state *state);

/* When an Expire command will next have work, or NEVER. */
int64_t expiry_due_ms(const struct state *state);
