/* sessions.h - the links that other hosts open to this head. Those from heads go to the replica.
 * Those from relays and agents become sessions, whose messages are passed on according to their
 * certificate's role. */
#pragma once

#include "head/head.h"

struct session {
    uint64_t serial;
    struct sessions *sessions;
    struct link *link;
    const struct identity *peer;
    bool is_node;
    bool pinged;  /* so it is a relay's, and no other head's */
    char *detour; /* as its last ping has it, or NULL */
    struct tree_link by_serial, in_others;
};

struct sessions *sessions_new(struct head *head);
bool sessions_listen(struct sessions *sessions, struct error *error);

const struct tree *sessions_all(const struct sessions *sessions);
size_t sessions_of_nodes(const struct sessions *sessions);

/* NULL if it has ended. */
struct session *session_find(const struct sessions *sessions, uint64_t serial);
void session_end(struct session *session);

/* Sends the reply to that request of that session, unless the session has ended. */
void sessions_reply(const struct sessions *sessions, uint64_t session, uint64_t request,
                    Reply *reply);

/* Sends every session a beacon: the nodes a few at a time, and the others at once. */
void sessions_announce(struct sessions *sessions);
