/* values.h - the attributes of an object that libmuster has listed. */
#pragma once

#include "muster.h"

/* The value of an attribute, or `otherwise`. A text lasts as long as the object. */
const char *text_of(const struct muster_object *object, const char *name, const char *otherwise);
int64_t number_of(const struct muster_object *object, const char *name, int64_t otherwise);
