/* upgrade.h - the formats that this build knows, and the step from one to the next. */
#pragma once

#include "model/state/format.h"

extern const struct format *const formats[]; /* by version */

/* Takes the step to the next format. Its migration follows in Expire commands, and until that is
 * over the records are of either format. */
void format_raise(struct state *state);
void format_migrate_slice(struct state *state);
