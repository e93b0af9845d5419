/* format1.h - all that only format 1, that of release 0.1.0, does. None of it may change:
 * tests/e2e/releases has a log that shows whether it has. */
#pragma once

#include "model/state/format.h"
#include "model/state/phrase.h"

extern const struct format format1;
extern const struct wording format1_wording;

/* job.c */
void format1_save_job(struct records *records, struct key key, const JobRecord *job);
bool is_format1_job(struct bytes packed);
JobRecord *format1_unpack_job(struct bytes packed);
