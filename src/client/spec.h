/* spec.h - a struct muster_job_spec, from what the heads send. */
#pragma once

#include "client/handle.h"
#include "muster_jobs.h"

/* How many bytes of room spec_from_view() needs. */
size_t room_for_spec(const JobSpec *spec);

/* The result points into both arguments. */
struct muster_job_spec spec_from_view(const JobView *view, void *room);

/* What a submission of the spec would set, or NULL for lack of memory. The caller frees that and
 * *strings, and it lasts as long as the spec. */
Setting **settings_of_spec(const struct muster_job_spec *spec, size_t *count, void **strings);
