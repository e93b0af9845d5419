/* time_zone.h - this host's offsets from UTC, as the state keeps them. */
#pragma once

#include "wire/wire.h"

/* From the start of that time's year, for some years. The caller frees it. */
Calendar *local_calendar(int64_t now_ms);
