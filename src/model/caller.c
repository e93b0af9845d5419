#include "model/caller.h"

#include <fnmatch.h>
#include <string.h>

#include "base/alloc.h"
#include "model/job.h"

static bool is_account_name(const char *name)
{
    return *name && is_printable(name) && strlen(name) <= MAX_ACCOUNT_LENGTH;
}

static bool node_runs_job_of(const struct node *node, const Caller *caller)
{
    TREE_EACH (const struct allocation, allocation, &node->allocations) {
        const JobRecord *job = allocation->job->record;

        if (job->uid == caller->uid && same(job->owner, caller->user))
            return true;
    }
    return false;
}

struct outcome caller_check(const struct state *state, const Caller *caller)
{
    if (!caller || !is_account_name(caller->user) || !is_account_name(caller->group))
        return refuse(STATUS__BAD_REQUEST, "the request names no valid user and group");
    if (!caller->on_node)
        return done();

    const struct node *node = state_node(state, caller->host);

    if (node && node_runs_job_of(node, caller))
        return done();
    return refuse(STATUS__NOT_PERMITTED,
                  "%s is a compute node, and runs no job of %s; use a login host", caller->host,
                  caller->user);
}

/* An entry is USER, or USER@HOST with wildcards in HOST. The user's name may hold an '@' too. */
static bool entry_matches(const char *entry, const Caller *caller)
{
    const char *at = strrchr(entry, '@');
    size_t length = at ? (size_t)(at - entry) : strlen(entry);

    return strlen(caller->user) == length && starts_with(entry, caller->user) &&
           (!at || fnmatch(at + 1, caller->host, 0) == 0);
}

bool caller_is_manager(const struct state *state, const Caller *caller)
{
    if (caller->on_node)
        return false;

    char *entries = copy_string(state->server->managers);
    bool found = caller->uid == 0;

    for (char *rest = entries; rest && !found;)
        found = entry_matches(strsep(&rest, ","), caller);
    free(entries);
    return found;
}

bool caller_owns(const struct state *state, const Caller *caller, const JobRecord *job)
{
    return same(caller->user, job->owner) || caller_is_manager(state, caller);
}

struct outcome require_manager(const struct state *state, const Caller *caller)
{
    if (caller_is_manager(state, caller))
        return done();
    return refuse(STATUS__NOT_PERMITTED, "only a manager may do that, and %s@%s is none%s",
                  caller->user, caller->host, caller->on_node ? " (nobody is, on a node)" : "");
}

struct outcome require_owner(const struct state *state, const Caller *caller, const JobRecord *job)
{
    if (caller_owns(state, caller, job))
        return done();
    return refuse(STATUS__NOT_PERMITTED, "job %s belongs to %s", job_name(state, job->id).text,
                  job->owner);
}
