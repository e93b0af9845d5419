/* revoke.c - stop trusting some of a host's certificates. */
#include "base/alloc.h"
#include "model/policy/access.h"
#include "model/state/event.h"
#include "model/verbs/verbs.h"

#include <stdio.h>

enum {
    MAX_SERIALS = 1000
};

static struct outcome check_unused(const UserCommand *command, uint64_t serial)
{
    for (size_t i = 0; i < command->n_sightings; i++)
        if (serial && command->sightings[i]->serial == serial)
            return refuse(STATUS__UNSAFE,
                          "the head %s is using that certificate; first remove the head, or give "
                          "it a new one",
                          command->sightings[i]->head->name);
    return done();
}

static void revoke(struct state *state, uint64_t serial, bool of_head)
{
    ServerRecord *server = state->server;
    struct key key = key_by_number(SHELF_REVOKED, serial);
    struct bytes unused;

    if (state->records->get(state->records, key_bytes(&key), &unused))
        return;
    state->records->put(state->records, key_bytes(&key), (struct bytes){0});
    server->revocations++;
    if (of_head)
        APPEND(server->revoked_heads, server->n_revoked_heads, serial);
}

struct outcome revoke_certificates(struct state *state, const UserCommand *command)
{
    const Revoke *request = command->change->revoke;
    const Caller *caller = command->caller;
    struct outcome outcome = require_manager(state, caller);
    char host[MAX_NAME_LENGTH + 1];

    if (request->n_serials > MAX_SERIALS)
        return refuse(STATUS__BAD_REQUEST, "revoke at most %d certificates at a time", MAX_SERIALS);
    for (size_t i = 0; i < request->n_serials && !refused(&outcome); i++)
        outcome = check_unused(command, request->serials[i]);
    if (refused(&outcome))
        return outcome;

    for (size_t i = 0; i < request->n_serials; i++)
        revoke(state, request->serials[i], request->of_head);
    snprintf(host, sizeof host, "%s", request->host);
    add_event(state, "trust",
              PHRASE(CERTIFICATES_REVOKED, CALLER(caller), NUMBER(request->n_serials), WORD(host)));
    return done();
}
