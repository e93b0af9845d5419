/* bearers.c - who holds a token, and which tokens were good when a head last led. */
#include <pthread.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "web/api.h"
#include "web/convert.h"

enum {
    GRACE_MS = 15 * 60 * 1000,
    CHECK_S = 2, /* longer than a failover */
};

static struct bearer {
    char token[MUSTER_TOKEN_SIZE];
    int64_t until_ms;
} bearers[256];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* In a time that tells nothing of where they differ. */
static bool bears(const struct bearer *bearer, const char *token)
{
    int difference = 0;

    for (size_t i = 0; i < MUSTER_TOKEN_SIZE; i++)
        difference |= bearer->token[i] ^ token[i];
    return difference == 0;
}

/* Notes the leader's verdict, if it has given one, and returns whether the token passes. */
static bool consult(const char *token, enum muster_status verdict)
{
    struct bearer *own = NULL, *oldest = bearers;

    if (strlen(token) != MUSTER_TOKEN_SIZE - 1)
        return false;
    pthread_mutex_lock(&lock);
    ARRAY_EACH (bearer, bearers) {
        own = bears(bearer, token) ? bearer : own;
        oldest = bearer->until_ms < oldest->until_ms ? bearer : oldest;
    }
    if (verdict == MUSTER_OK) {
        own = own ? own : oldest;
        memcpy(own->token, token, MUSTER_TOKEN_SIZE);
        own->until_ms = monotonic_ms() + GRACE_MS;
    } else if (own && verdict != MUSTER_UNREACHABLE) {
        own->until_ms = 0;
    }

    bool passes = own && own->until_ms > monotonic_ms();

    pthread_mutex_unlock(&lock);
    return passes;
}

bool admit_bearer(struct call *call, bool has_leader)
{
    if (!has_leader && consult(call->token, MUSTER_UNREACHABLE))
        return true;
    muster_set_timeout(call->muster, CHECK_S);

    enum muster_status verdict = muster_list(call->muster, MUSTER_CALLER, NULL, NULL, NULL, NULL);

    return consult(call->token, verdict) || succeeded(call, verdict);
}

void get_caller(struct call *call)
{
    answer_with_one(call, MUSTER_CALLER, NULL, NULL, append_flat);
}

void sign_out(struct call *call)
{
    json_t *found = collect(call, MUSTER_CALLER, NULL, NULL, append_flat);
    const char *name = json_string_value(json_object_get(json_array_get(found, 0), "token"));

    consult(call->token, MUSTER_BAD_TOKEN);
    if (found)
        answer_change(call, muster_revoke_token(call->muster, name));
    json_decref(found);
}
