/* job_view.h - a job in types, for a query that asks for those in place of attributes. */
#pragma once

#include "model/attributes/attribute.h"
#include "model/jobs/attempt_records.h"

/* A packed JobView, which the caller frees. The subject's record is the job's. */
ProtobufCBinaryData job_view_of(const struct subject *subject, bool with_comment);

/* The same for what is left of an attempt. */
ProtobufCBinaryData job_view_of_record(const struct state *state, const struct attempt_place *place,
                                       const AttemptRecord *record);
