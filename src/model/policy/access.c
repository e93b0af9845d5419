#include "model/policy/access.h"
#include "model/state/job_id.h"

#include <fnmatch.h>
#include <string.h>

static bool is_user_name(const char *name)
{
    return *name && is_printable(name) && strlen(name) <= MAX_USER_LENGTH;
}

static bool node_runs_job_of(const struct node *node, const Caller *caller)
{
    TREE_EACH (const struct node_job, allocation, &node->allocations) {
        const JobRecord *job = record_of(allocation->job);

        if (job->uid == caller->uid && same(job->owner, caller->user))
            return true;
    }
    return false;
}

struct outcome caller_check(const struct state *state, const Caller *caller)
{
    if (!caller || !is_user_name(caller->user) || !is_user_name(caller->group))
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

/* An entry is USER or "*", and may go on with @HOST, with wildcards in HOST. The user's name may
 * hold an '@' too. */
static bool names_user(const char *entry, const Caller *caller)
{
    const char *at = strrchr(entry, '@');
    size_t length = at ? (size_t)(at - entry) : strlen(entry);
    bool is_user = strlen(caller->user) == length && starts_with(entry, caller->user);

    return (is_user || (length == 1 && *entry == '*')) &&
           (!at || fnmatch(at + 1, caller->host, 0) == 0);
}

bool caller_is_in_group(const Caller *caller, const char *group)
{
    bool found = same(group, caller->group);

    for (size_t i = 0; i < caller->n_groups && !found; i++)
        found = same(group, caller->groups[i]);
    return found;
}

static bool names_group(const char *entry, const Caller *caller)
{
    return same(entry, "*") || caller_is_in_group(caller, entry);
}

/* An entry after '-' keeps out whom it names, whatever the others say. */
static bool list_admits(const char *list, bool (*names)(const char *, const Caller *),
                        const Caller *caller)
{
    bool admits = false;

    EACH_ITEM (entry, list) {
        if (!names(entry.text + (*entry.text == '+' || *entry.text == '-'), caller))
            continue;
        if (*entry.text == '-')
            return false;
        admits = true;
    }
    return admits;
}

bool caller_is_manager(const struct state *state, const Caller *caller)
{
    return !caller->on_node &&
           (caller->uid == 0 || list_admits(state->server->managers, names_user, caller));
}

bool caller_is_operator(const struct state *state, const Caller *caller)
{
    return caller_is_manager(state, caller) ||
           (!caller->on_node && list_admits(state->server->operators, names_user, caller));
}

struct outcome check_access(const Policy *policy, const char *noun, const char *name,
                            const Caller *caller)
{

    if (policy->users_enabled && *policy->users && !list_admits(policy->users, names_user, caller))
        return refuse(STATUS__NOT_PERMITTED, "the acl_users of %s%s do not admit %s; ask a manager",
                      noun, name, caller->user);
    if (policy->groups_enabled && *policy->groups &&
        !list_admits(policy->groups, names_group, caller))
        return refuse(STATUS__NOT_PERMITTED,
                      "the acl_groups of %s%s (%.200s) admit no group of %s; ask a manager", noun,
                      name, policy->groups, caller->user);
    return done();
}

bool caller_owns(const struct state *state, const Caller *caller, const JobRecord *job)
{
    return same(caller->user, job->owner) || caller_is_operator(state, caller);
}

struct outcome require_manager(const struct state *state, const Caller *caller)
{
    if (caller_is_manager(state, caller))
        return done();
    return refuse(STATUS__NOT_PERMITTED, "only a manager may do that, and %s@%s is none%s",
                  caller->user, caller->host, caller->on_node ? " (nobody is, on a node)" : "");
}

struct outcome require_operator(const struct state *state, const Caller *caller)
{
    return caller_is_operator(state, caller) ? done() : require_manager(state, caller);
}

struct outcome require_owner(const struct state *state, const Caller *caller, const JobRecord *job)
{
    if (caller_owns(state, caller, job))
        return done();
    return refuse(STATUS__NOT_PERMITTED, "job %s belongs to %s", job_name(state, job->id).text,
                  job->owner);
}
