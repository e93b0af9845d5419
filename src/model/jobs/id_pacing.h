/* id_pacing.h - how fast ids are issued, which is what lets a restore skip all that it does not
 * know.
 *
 * A cluster has credit for ID_BURST ids, which comes back at IDS_PER_SECOND. So in any span it
 * issues no more than ids_within() that span. */
#pragma once

#include "model/state/outcome.h"
#include "model/state/state.h"

enum {
    ID_BURST = 10000000,
    IDS_PER_SECOND = 200,
};

uint64_t ids_within(int64_t span_ms);

/* Spends the credit for so many ids, or refuses for lack of it. */
struct outcome pace_job_ids(struct state *state, int64_t count);
