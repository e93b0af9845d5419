#include "model/verbs/pitfalls.h"

#include <inttypes.h>

#include "model/jobs/history.h"
#include "model/state/format.h"

enum {
    MAX_COUNTED = 20000
};

static bool sets(const Configure *request, const char *name)
{
    for (size_t i = 0; i < request->n_settings; i++)
        if (same_ignoring_case(request->settings[i]->name, name))
            return true;
    return false;
}

struct outcome warn_of_idle_lists(const Configure *request, const Policy *policy)
{
    struct outcome outcome = done();

    if (!policy)
        return outcome;
    if (*policy->users && !policy->users_enabled && sets(request, "acl_users"))
        outcome = done_but("acl_users keeps nobody out until acl_user_enable is true");
    if (*policy->groups && !policy->groups_enabled && sets(request, "acl_groups"))
        outcome = with_warning(
            outcome, done_but("acl_groups keeps nobody out until acl_group_enable is true"));
    return outcome;
}

struct outcome warn_of_lost_history(const struct state *state, const ServerRecord *draft,
                                    int64_t now_ms)
{
    int64_t kept_s = history_kept_s(draft);

    if (!format_has(state, 2) || kept_s >= history_kept_s(state->server))
        return done();

    int64_t count = history_count_until(state, now_ms - 1000 * kept_s, MAX_COUNTED + 1);

    if (count == 0)
        return done();
    return done_but(
        "finished jobs are kept for %s (hours:minutes:seconds), so history loses %s%" PRId64
        " job%s at once",
        show_duration(kept_s).text, count > MAX_COUNTED ? "over " : "",
        count - (count > MAX_COUNTED), plural(count));
}
