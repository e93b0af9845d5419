/* constraint.h - what features a job asks of its nodes, as in "ib&(fast|big)".
 *
 * '&' and '|' apply from left to right. "[fast|big]" also means that all the nodes have the same
 * one of those. A node has a feature if its `features` list it, or if it has a boolean resource of
 * that name that is true. */
#pragma once

#include "base/error.h"
#include "base/words.h"
#include "model/resources/amount.h"

enum {
    MAX_CONSTRAINT_BYTES = 1024
};

bool constraint_check(const char *constraint, struct error *error);

/* The rest take only what has passed that check. An empty constraint always holds. */
bool constraint_holds(const char *constraint, struct amounts available);

/* Adds the constraint once for each choice in its brackets, or as it is if it has none. */
void constraint_add_choices(const char *constraint, struct words *choices);
