/* limit_setting.h - limits as OpenPBS writes them: max_run_res.ncpus =
 * "[u:alice=64],[g:PBS_GENERIC=256]".
 */
#pragma once

#include "model/attributes/attribute.h"

/* The rest of a row of the policy whose lines are limits under that rule. */
#define LIMITS(rule) .variant = LIMIT__RULE__##rule, .set = set_limits, .show = show_limits

struct outcome set_limits(const struct attribute *row, const struct edit *edit);
void show_limits(Object *object, const struct attribute *row, const struct subject *subject);

/* Adds "max_run_res.ncpus". */
void tell_limit_name(struct text *to, Limit__Rule rule, const char *resource);
