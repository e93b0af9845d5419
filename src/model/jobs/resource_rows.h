/* resource_rows.h - the show() of each row of a job's Resource_List. */
#pragma once

#include "model/attributes/attribute.h"

typedef void show_fn(Object *object, const struct attribute *row, const struct subject *subject);

/* A job that has been placed shows what it got, and any other the least that it would get. */
show_fn show_job_total, show_job_parts, show_job_place, show_job_select, show_job_time,
    show_job_others;
