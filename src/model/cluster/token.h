/* token.h - secrets that stand for a user, for programs that the kernel cannot vouch for.
 *
 * The state has only their digests. A token is the caller who asked for it, with the groups and the
 * host of that moment, and so has whatever rights that caller has when it is used. */
#pragma once

#include "model/state/state.h"

enum {
    TOKEN_DIGEST_BYTES = 32
};

struct outcome issue_token(struct state *state, const Caller *caller, const IssueToken *request);
struct outcome revoke_token(struct state *state, const Caller *caller, const RevokeToken *request);

/* Checks the caller, and sets *who to that same caller or to the one whom its token stands for. The
 * token's record is the caller's to free; it may be NULL. */
struct outcome identify(const struct state *state, const Caller *caller, int64_t now_ms,
                        const Caller **who, TokenRecord **token);

/* Adds the caller's tokens to the reply, or for a manager everybody's. */
void list_tokens(const struct state *state, const Caller *caller, int64_t now_ms,
                 const char *cursor, Reply *reply);

/* How a token is known in public. */
struct shown token_name(const uint8_t *digest);
