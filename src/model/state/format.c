#include "model/state/format.h"

#include <assert.h>
#include <sys/param.h>

const struct format *format_of(const struct state *state)
{
    assert(state->server->version <= FORMAT_VERSION);
    return state->formats[state->server->version];
}

bool format_has(const struct state *state, int64_t since)
{
    return MAX(state->server->version, 1) >= since;
}

bool format_is_migrating(const struct state *state)
{
    return state->server->migrated_to.len > 0;
}

bool format_hashes_no_wording(const struct state *state)
{
    return state->server->version - format_is_migrating(state) >= 2;
}
