/* describe.h - the queries that are about no object of the state, for programs that draw forms. */
#pragma once

#include "model/attributes/attribute.h"

/* One object for each attribute of a "server", "queue", "node" or "job". */
struct outcome describe_attributes(const struct state *state, const char *noun, Reply *reply);

/* Who the caller is, and what it may do. */
void describe_caller(const struct state *state, const Caller *caller, Reply *reply);

const char *type_name(Type type);
const char *setter_name(enum setter setter);
