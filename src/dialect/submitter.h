/* submitter.h - who submits a job, and from where. The dialects ask this and never their process,
 * since the web server reads scripts on behalf of others. */
#pragma once

#include <sys/types.h>

#include "base/user.h"

struct submitter {
    const char *user; /* NULL for this process's, whose name may take long to look up */
    const char *host;
    const char *directory, *home; /* absolute; the first is NULL if it cannot be told */
    char *const *environment;     /* NULL for none */
    mode_t umask;
};

struct user_name submitter_user(const struct submitter *submitter);

/* NULL if it is not set. */
const char *submitter_variable(const struct submitter *submitter, const char *name);
