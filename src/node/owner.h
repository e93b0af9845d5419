/* owner.h - becoming a job's owner. */
#pragma once

#include <pwd.h>

#include "base/error.h"
#include "wire/wire.h"

/* The strings last until the next look-up of a user. */
struct login {
    const char *home;
    const char *shell;
};

/* Takes on the owner's user and groups for good, as this host knows them by name. An owner who had
 * no name where the job was submitted is a number, here too. Leaves the process in "/". */
bool become_owner(const LaunchedJob *job, struct login *login, struct error *error);

/* The same in two steps. The first returns UNSUSPECTED if it succeeds. */
struct owner {
    struct passwd user;
    bool has_name;
    gid_t gid;
};

Suspicion find_owner(const LaunchedJob *job, struct owner *owner, struct error *error);
bool become_found_owner(const LaunchedJob *job, const struct owner *owner, struct login *login,
                        struct error *error);

/* Whether users and groups can be looked up at all. */
bool probe_name_service(struct error *error);
