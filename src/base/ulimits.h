/* ulimits.h - soft resource limits as a list: "all=unlimited,stack=8388608,nofile=1024". */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Adds this process's own: those in the list of `names`, in any letter case, or "all". */
bool ulimits_describe(struct text *to, const char *names, struct error *error);

bool ulimits_check(const char *list, struct error *error);

/* Sets them in order, each as far as its hard limit allows. */
void ulimits_set(const char *list);
