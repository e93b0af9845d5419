/* survey.h - the cluster at a glance, as the JSON that `muster status --json` prints. */
#pragma once

#include "base/json.h"
#include "muster.h"

/* Always returns a document, which the caller releases. If the relay does not answer, it has no
 * heads, and *status says why. A value that is not known is null. */
json_t *take_survey(struct muster *muster, enum muster_status *status);

/* Takes surveys until one meets the condition, or time is up. It takes at least one. */
typedef bool survey_condition(const json_t *survey, const char *name);
bool await_survey(struct muster *muster, survey_condition *holds, const char *name,
                  int64_t patience_ms);

bool has_leader(const json_t *survey);
void print_json(const json_t *json);

/* Members of an object in it. What is missing or null reads as "" or 0. */
const char *text_in(const json_t *object, const char *key);
long long integer_in(const json_t *object, const char *key);
bool flag_in(const json_t *object, const char *key);

/* The element of survey[list] that has that name, or NULL. */
json_t *find_named(const json_t *survey, const char *list, const char *name);
