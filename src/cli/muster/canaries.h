/* canaries.h - a stream of tiny jobs from a process of its own, and the audit of what became of
 * them. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "muster.h"

struct canary_settings {
    const char *directory; /* as for connect_to() */
    const char *queue;     /* NULL for the default */
    uid_t uid;
    bool held; /* where history is too short to keep them until the audit */
};

struct audit {
    int64_t submitted, lost, duplicated;
    int64_t longest_wait_ms;
    struct error failure; /* of a submission, or "" */
};

/* The stream ends with this program, however that ends. */
struct canaries *canaries_start(const struct canary_settings *settings);

/* Waits until a few more have been acknowledged. Returns false if the stream has failed. */
bool canaries_await(struct canaries *canaries);

/* Stops the stream, audits it, deletes the canaries that are left, and frees it. */
struct audit canaries_finish(struct canaries *canaries, struct muster *muster);
