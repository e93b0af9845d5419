/* depend_list.h - a job's list of unmet dependencies, and how it is written. */
#pragma once

#include "model/state/outcome.h"
#include "model/state/state.h"

/* Reads "afterok:7:8,afterany:9[]", or with '?' in place of ',' those of which any will do. */
struct outcome depend_parse(const struct state *state, JobRecord *job, const char *text);

/* Adds "afterok:7.muster". */
void tell_dependency(struct text *to, const struct state *state, const Dependency *dependency);

/* The position of the first with that condition, or else their count. */
size_t depend_find(const JobRecord *job, Dependency__Condition condition);
bool depend_has(const JobRecord *job, Dependency__Condition condition);

bool depend_needs_any(const JobRecord *job);
bool depend_is_before(const Dependency *dependency);
bool depend_is_hopeless(const JobRecord *job);
