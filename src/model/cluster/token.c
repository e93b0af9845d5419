#include "model/cluster/token.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "model/policy/access.h"
#include "model/state/event.h"
#include "wire/object.h"

enum {
    MAX_TOKENS = 16384,
    MAX_TOKENS_PER_USER = 256,
    MAX_LABEL_BYTES = 100,
    TOKENS_PER_PAGE = 512, /* that are looked at */
};

#define MAX_LIFETIME_S (366 * DAY_MS / 1000)

/* The body may erase the record at `key`. */
#define EACH_TOKEN(token, key, state)                                                              \
    for (TokenRecord *token = NULL; (token = next_token(state, &(key), token));)

static TokenRecord *next_token(const struct state *state, struct key *key, TokenRecord *last)
{
    struct bytes packed;

    wire_free(last);
    return records_next(state->records, key, &packed) ? WIRE_UNPACK(token_record, packed) : NULL;
}

struct shown token_name(const uint8_t *digest)
{
    struct shown name;

    snprintf(name.text, sizeof name.text, "%016" PRIx64, get_u64(digest));
    return name;
}

static TokenRecord *load(const struct state *state, uint64_t number)
{
    return records_load(state->records, key_by_number(SHELF_TOKENS, number),
                        &token_record__descriptor);
}

static struct outcome make_room_for(struct state *state, const Caller *caller)
{
    struct key key = key_on(SHELF_TOKENS);
    int all = 0, own = 0;

    EACH_TOKEN (token, key, state) {
        if (token->expires_ms <= state->server->now_ms) {
            records_erase(state->records, key);
        } else {
            all++;
            own += same(token->caller->user, caller->user);
        }
    }
    if (all < MAX_TOKENS && own < MAX_TOKENS_PER_USER)
        return done();
    return refuse(STATUS__OVER_LIMIT, "a user has at most %d tokens, and all have %d; revoke some",
                  MAX_TOKENS_PER_USER, MAX_TOKENS);
}

static struct outcome check_request(const struct state *state, const Caller *caller,
                                    const IssueToken *request)
{
    if (caller->on_node || caller->token.len)
        return refuse(STATUS__NOT_PERMITTED,
                      "neither a job nor a token can get a token; ask on a login host");
    if (request->lifetime_s < 1 || request->lifetime_s > MAX_LIFETIME_S)
        return refuse(STATUS__BAD_VALUE, "a token lasts from a second to 366 days");
    if (strlen(request->label) > MAX_LABEL_BYTES || !is_printable(request->label))
        return refuse(STATUS__BAD_VALUE, "a token's label is at most %d printable characters",
                      MAX_LABEL_BYTES);
    if (request->secret.len != TOKEN_DIGEST_BYTES)
        return refuse(STATUS__BAD_REQUEST, "the token is malformed");

    TokenRecord *namesake = load(state, get_u64(request->secret.data));
    bool exists = namesake;

    wire_free(namesake);
    return exists ? refuse(STATUS__EXISTS, "there is such a token already") : done();
}

struct outcome issue_token(struct state *state, const Caller *caller, const IssueToken *request)
{
    struct outcome outcome = check_request(state, caller, request);
    TokenRecord token = TOKEN_RECORD__INIT;

    if (!refused(&outcome))
        outcome = make_room_for(state, caller);
    if (refused(&outcome))
        return outcome;
    token.digest = request->secret;
    token.caller = (Caller *)caller;
    token.label = request->label;
    token.issued_ms = state->server->now_ms;
    token.expires_ms = token.issued_ms + 1000 * request->lifetime_s;
    records_save(state->records, key_by_number(SHELF_TOKENS, get_u64(token.digest.data)), &token);
    add_event(state, "trust",
              PHRASE(TOKEN_ISSUED, CALLER(caller), WORD(token_name(token.digest.data).text)));
    return done();
}

static bool may_see(const struct state *state, const Caller *caller, const TokenRecord *token)
{
    return same(token->caller->user, caller->user) || caller_is_manager(state, caller);
}

struct outcome revoke_token(struct state *state, const Caller *caller, const RevokeToken *request)
{
    char *rest;
    uint64_t number = strtoull(request->name, &rest, 16);
    TokenRecord *token = *rest ? NULL : load(state, number);
    bool is_found = token && may_see(state, caller, token);

    if (is_found) {
        records_erase(state->records, key_by_number(SHELF_TOKENS, number));
        add_event(state, "trust",
                  PHRASE(TOKEN_REVOKED, CALLER(caller), WORD(token_name(token->digest.data).text),
                         WORD(token->caller->user)));
    }
    wire_free(token);
    return is_found ? done()
                    : refuse(STATUS__BAD_VALUE, "you have no token %.32s; see muster token --list",
                             request->name);
}

struct outcome identify(const struct state *state, const Caller *caller, int64_t now_ms,
                        const Caller **who, TokenRecord **token)
{
    struct outcome outcome = caller_check(state, caller);

    *who = caller;
    *token = NULL;
    if (refused(&outcome) || caller->token.len == 0)
        return outcome;
    if (caller->on_node)
        return refuse(STATUS__NOT_PERMITTED, "tokens do not work on compute nodes");
    if (caller->token.len == TOKEN_DIGEST_BYTES)
        *token = load(state, get_u64(caller->token.data));
    if (!*token || (*token)->expires_ms <= now_ms ||
        bytes_compare(bytes_of((*token)->digest), bytes_of(caller->token)) != 0)
        return refuse(STATUS__BAD_TOKEN,
                      "the token is unknown, expired or revoked; get another with muster token");
    (*token)->caller->token = wire_copy_bytes(bytes_of(caller->token));
    *who = (*token)->caller;
    return done();
}

void list_tokens(const struct state *state, const Caller *caller, int64_t now_ms,
                 const char *cursor, Reply *reply)
{
    struct key key =
        *cursor ? key_by_number(SHELF_TOKENS, strtoull(cursor, NULL, 16)) : key_on(SHELF_TOKENS);
    int seen = 0;

    EACH_TOKEN (token, key, state) {
        if (seen++ == TOKENS_PER_PAGE) {
            wire_printf(&reply->cursor, "%" PRIx64, get_u64(token->digest.data) - 1);
            wire_free(token);
            return;
        }

        if (token->expires_ms <= now_ms || !may_see(state, caller, token))
            continue;

        Object *object = reply_add_object(reply, KIND__TOKEN, token_name(token->digest.data).text);

        object_add_text(object, "user", token->caller->user);
        object_add_text(object, "host", token->caller->host);
        object_add_text(object, "label", token->label);
        object_add_number(object, "issued", TYPE__TIME, token->issued_ms);
        object_add_number(object, "expires", TYPE__TIME, token->expires_ms);
    }
}
