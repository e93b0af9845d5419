/* apply.h - the only writer of the state.
 *
 * It reads no clock, file, user database or random source: time and the caller travel in the
 * entry. So every head that applies the same entries has the same records, byte for byte. */
#pragma once

#include "model/cluster/load.h"
#include "model/state/outcome.h"
#include "model/state/state.h"

/* Hears the outcome of each command, in order. It must not change the state. */
typedef void outcome_fn(void *context, const struct outcome *outcome);

/* An entry is applied in steps, none of which takes long, so that a head can do other work between
 * them. The state may be read there, unless it is_half_configured. Its records are those of no
 * entry until the last step, which returns false. `report` may be NULL, and the entry must last. */
struct application *application_new(struct state *state, const Entry *entry);
bool application_step(struct application *application, outcome_fn *report, void *context);
void application_free(struct application *application); /* NULL is fine */

/* All its steps at once. */
void apply_entry(struct state *state, const Entry *entry, outcome_fn *report, void *context);

/* An entry of one command, for callers that have no log. */
struct outcome apply_command(struct state *state, const Command *command, int64_t time_ms);

/* Whether earlier commands have left work for Expire commands. */
bool has_backlog(const struct state *state);

/* When an Expire command will next have work, or NEVER. */
int64_t expiry_due_ms(const struct state *state);

/* Whether the state's format has that verb. A leader proposes no other. */
bool format_has_command(const struct state *state, Command__KindCase kind);
