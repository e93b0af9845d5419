/* json.h - users' bytes as JSON. Text that is not UTF-8 has its high bytes spelled out as \xNN. */
#pragma once

#include <jansson.h>

json_t *json_text(const char *text);

/* An object, from strings of the form NAME=VALUE. */
json_t *json_variables(const char *const *variables, size_t count);
