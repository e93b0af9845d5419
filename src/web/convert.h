/* convert.h - the cluster's objects as JSON, and JSON as their settings. */
#pragma once

#include "base/words.h"
#include "web/call.h"

/* Visits for muster_list(). The first two append to an array: {"name", "attributes"}, and the
 * values beside the "name". The third also has "text", with each value as qmgr writes it. */
muster_visit append_object, append_flat, append_with_text;

/* Adds NAME and VALUE to `pairs` for each of the body's "attributes". A null is an empty VALUE. */
bool read_attributes(struct call *call, struct words *pairs);

/* Lists into a new array, or refuses the call and returns NULL. */
json_t *collect(struct call *call, enum muster_kind kind, const char *name,
                const struct muster_filter *filter, muster_visit *append);

/* The same for a query that has one object, which becomes the call's answer. */
void answer_with_one(struct call *call, enum muster_kind kind, const char *name,
                     const struct muster_filter *filter, muster_visit *append);

/* The cursor of the next page, or null. */
json_t *next_cursor(const struct call *call);
