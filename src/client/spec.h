/* spec.h - a struct muster_job_spec, from what the heads send. */
#pragma once

#include "client/handle.h"
#include "muster_jobs.h"

/* How many amounts spec_from_view() needs room for. */
size_t count_amounts(const JobSpec *spec);

/* The result points into both arguments. */
struct muster_job_spec spec_from_view(const JobView *view, struct muster_amount *amounts);
