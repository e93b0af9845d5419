/* shortcuts.h - carries a relay's calls to tasks straight to their nodes, past the heads.
 *
 * A node knows the way to the others of each job that it holds. Any other host learns it from the
 * first answer that comes by way of the leader. A call that fails is answered BUSY, and made again.
 */
#pragma once

#include "net/uplink.h"

struct shortcuts;

/* What a node's agent adds. */
struct own_tasks {
    void *context;

    /* Fills in a borrowed route, if the node holds the job and `user` owns it. */
    bool (*find)(void *context, const char *user, const TaskCall *call, Route *route);

    /* For this node. The answer goes to shortcuts_take_own(). */
    void (*call)(void *context, struct shortcuts *from, const TaskCall *call);
};

typedef void shortcut_fn(void *context, uint64_t serial, const Reply *reply);

/* `own` is NULL but on a node. */
struct shortcuts *shortcuts_new(struct uplink *uplink, const struct own_tasks *own,
                                shortcut_fn *answered, void *context);

/* Whether the request can go straight. The route lasts until the next of these calls. */
bool shortcuts_find(struct shortcuts *shortcuts, const Request *request, Route *route);

/* The request's serial may come back at once. */
void shortcuts_send(struct shortcuts *shortcuts, const Request *request, const Route *route);

/* For each answer that the leader has carried. */
void shortcuts_learn(struct shortcuts *shortcuts, const Request *request, const Route *route);

void shortcuts_take_own(struct shortcuts *shortcuts, const TaskAnswer *answer);
