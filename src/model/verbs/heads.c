/* heads.c - add and remove heads, and allow a transfer or a drill's fault, if the majority is safe.
 */
#include "base/address.h"
#include "model/cluster/cluster.h"
#include "model/policy/access.h"
#include "model/state/event.h"
#include "model/verbs/verbs.h"

static const Sighting *sighting_of(const UserCommand *command, const char *name)
{
    static const Sighting unseen = SIGHTING__INIT;

    for (size_t i = 0; i < command->n_sightings; i++)
        if (same(command->sightings[i]->head->name, name))
            return command->sightings[i];
    return &unseen;
}

/* Whether the other heads could elect a leader without that one. It votes on unless `removed`. */
static struct outcome check_loss(const ServerRecord *server, const UserCommand *command,
                                 const char *name, bool removed)
{
    unsigned voters = !removed;
    unsigned working = 0;
    bool has_successor = false;

    for (size_t i = 0; i < server->n_heads; i++) {
        const Sighting *other = sighting_of(command, server->heads[i]->name);

        if (!other->voter || same(other->head->name, name))
            continue;
        voters++;
        working += other->in_touch != 0;
        has_successor |= other->in_touch && !other->head->witness;
    }
    if (!has_successor)
        return refuse(STATUS__UNSAFE,
                      "without %s, no head that works could lead; add one, or bring one back",
                      name);
    if (working <= voters / 2)
        return refuse(STATUS__UNSAFE,
                      "without %s, %u of %u voters would work, which is no majority; first bring "
                      "back or remove those that are down",
                      name, working, voters);
    return done();
}

static struct outcome add_head(ServerRecord *server, const ChangeHead *request,
                               const Sighting *seen)
{
    const char *address = *request->address || !seen->head ? request->address : seen->head->address;
    HeadRecord *heads[MAX_HEADS];
    struct error error;

    if (server->n_heads >= MAX_HEADS)
        return refuse(STATUS__TOO_LARGE, "a cluster has at most %d heads; remove one first",
                      MAX_HEADS);
    if (!*address)
        return refuse(STATUS__UNKNOWN_HEAD,
                      "no head called %.64s has called the leader; enroll it and start musterd "
                      "there, or give its address",
                      request->name);
    if (!check_name(request->name, &error) || !address_parse(address, &(struct address){0}, &error))
        return refuse(STATUS__BAD_VALUE, "%s", error.text);

    size_t count = server->n_heads;

    for (size_t i = 0; i < count; i++)
        heads[i] = server->heads[i];
    heads[count] = new_head(request->name, address, seen->head && seen->head->witness);
    set_heads(server, heads, count + 1);
    wire_free(heads[count]);
    return done();
}

static struct outcome remove_head(ServerRecord *server, const UserCommand *command,
                                  const HeadRecord *head)
{
    struct outcome outcome = check_loss(server, command, head->name, true);
    HeadRecord *heads[MAX_HEADS];

    if (refused(&outcome))
        return outcome;
    for (size_t i = 0; i < server->n_heads; i++)
        heads[i] = server->heads[i] == head ? NULL : server->heads[i];
    set_heads(server, heads, server->n_heads);
    return done();
}

static struct outcome check_successor(const char *name, const Sighting *seen)
{
    if (!seen->voter || !seen->in_touch)
        return refuse(STATUS__UNSAFE, "%s cannot lead now: it %s", name,
                      seen->voter ? "is down" : "has no vote yet");
    return seen->head->witness ? refuse(STATUS__BAD_VALUE, "%s is a witness, and never leads", name)
                               : done();
}

static struct outcome act(ServerRecord *server, const UserCommand *command,
                          const ChangeHead *request)
{
    const HeadRecord *head = find_head(server->heads, server->n_heads, request->name);
    const Sighting *seen = sighting_of(command, request->name);

    if (request->action == CHANGE_HEAD__ACTION__ADD)
        return head ? refuse(STATUS__EXISTS, "%s is a head already", head->name)
                    : add_head(server, request, seen);
    if (!head)
        return refuse(STATUS__UNKNOWN_HEAD, "there is no head %.64s", request->name);
    if (request->action == CHANGE_HEAD__ACTION__REMOVE)
        return remove_head(server, command, head);
    if (request->action == CHANGE_HEAD__ACTION__TRANSFER)
        return check_successor(head->name, seen);
    return seen->leads ? check_loss(server, command, head->name, false)
                       : refuse(STATUS__UNSAFE, "%s no longer leads", head->name);
}

struct outcome change_head(struct state *state, const UserCommand *command)
{
    static const Phrase__Code deeds[] = {
        PHRASE__CODE__HEAD_ADDED,       PHRASE__CODE__HEAD_REMOVED,
        PHRASE__CODE__HANDED_OVER,      PHRASE__CODE__CRASH_REHEARSED,
        PHRASE__CODE__FREEZE_REHEARSED, PHRASE__CODE__ISOLATION_REHEARSED,
    };
    const ChangeHead *request = command->change->change_head;
    const Caller *caller = command->caller;
    struct outcome outcome = require_manager(state, caller);

    if ((unsigned)request->action > CHANGE_HEAD__ACTION__ISOLATE)
        return refuse(STATUS__BAD_REQUEST, "unknown action");
    if (!refused(&outcome))
        outcome = act(state->server, command, request);
    if (!refused(&outcome))
        add_event(state, "heads",
                  PHRASE_OF(deeds[request->action], CALLER(caller), WORD(request->name)));
    return outcome;
}
