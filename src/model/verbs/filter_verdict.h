/* filter_verdict.h - a submission or an alteration, as the submit filters have left it. */
#pragma once

#include "base/text.h"
#include "model/state/outcome.h"
#include "model/state/state.h"

/* It borrows from the change and the verdict. */
struct filtered_change {
    Change change;
    Submit submit;
    AlterJob alter;
    Setting **settings;
    struct text environment;
};

Change *filter_change(struct filtered_change *filtered, const Change *change,
                      const FilterVerdict *verdict);
void filtered_change_free(struct filtered_change *filtered);

/* Its refusal, or its message as a warning. */
struct outcome outcome_of_verdict(const FilterVerdict *verdict);

/* Adds the filters that are enabled, and the queues. */
void describe_policy_to_filters(FilterCall *call, const struct state *state);
