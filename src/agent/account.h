/* account.h - becoming a job's owner. */
#pragma once

#include "base/error.h"
#include "wire/wire.h"

/* The strings last until the next look-up of a user. */
struct account {
    const char *home;
    const char *shell;
};

/* Takes on the owner's user and groups for good, as this host knows them by name. An owner who had
 * no name where the job was submitted is a number, here too. Leaves the process in "/". */
bool become_owner(const JobRecord *job, struct account *account, struct error *error);
