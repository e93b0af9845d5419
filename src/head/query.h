/* query.h - one page of the objects that a query asks for. */
#pragma once

#include "head/running_use.h"
#include "sched/sched.h"

/* Does a bounded amount of work; a reply with a cursor has more to come. The caller frees it. */
Reply *answer_query(const struct state *state, const struct running_use *uses,
                    struct explainer *explainer, const Caller *caller, const Query *query,
                    int64_t now_ms);

void reply_set_outcome(Reply *reply, const struct state *state, const struct outcome *outcome);
