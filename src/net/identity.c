#include "net/identity.h"

#include "base/text.h"

const char *role_name(enum role role)
{
    static const char *const names[] = {
        [ROLE_HEAD] = "head", [ROLE_WITNESS] = "witness", [ROLE_LOGIN] = "login",
        [ROLE_NODE] = "node", [ROLE_USER] = "user",
    };

    return names[role];
}

bool role_parse(const char *name, enum role *role)
{
    for (*role = ROLE_HEAD; *role < ROLE_USER; ++*role)
        if (same_ignoring_case(name, role_name(*role)))
            return true;
    return false;
}

bool role_speaks_raft(enum role role)
{
    return role == ROLE_HEAD || role == ROLE_WITNESS;
}
