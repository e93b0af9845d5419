/* job_table.h - the attributes of a job. */
#pragma once

#include "model/attributes/attribute.h"

extern const struct table job_table;
extern const char *const join_path_words[];
