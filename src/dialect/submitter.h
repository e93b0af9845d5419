/* submitter.h - who submits a job, and from where. The dialects ask this and never their process,
 * since the web server reads scripts on behalf of others. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/text.h"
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

/* Adds a file of the submitter's to `text`. It fails for one who is not this process's user. */
bool submitter_read_file(const struct submitter *submitter, const char *path, size_t max_bytes,
                         struct text *text, struct error *error);
