/* link.h - streams of messages with a known party: mutual TLS between hosts, and unix sockets to
 * the users of this one. A link that is sent garbage, or too large a frame, closes. */
#pragma once

#include "net/credentials.h"
#include "net/loop.h"
#include "wire/wire.h"

struct link;

/* None of these is ever called from inside a link_ function. */
struct link_handlers {
    /* The other end has proved who it is. An accepted link is unknown to its owner until then. */
    void (*opened)(void *context, struct link *link); /* may be NULL */

    /* The message is freed afterwards, and may be changed until then. */
    void (*message)(void *context, struct link *link, Message *message);

    /* The link is gone. `refused` means that the host is there, and nothing listens on the port. */
    void (*closed)(void *context, struct link *link, bool refused, const char *why);

    /* A message of over a megabyte has begun to arrive. It may be NULL. */
    void (*bulk_begins)(void *context, struct link *link);
};

/* Connects to the head or witness called `name`, and to nobody else. */
struct link *link_dial(struct loop *loop, struct credentials *credentials, const char *name,
                       const char *address, const struct link_handlers *handlers, void *context);

/* The same for a node's agent. */
struct link *link_dial_node(struct loop *loop, struct credentials *credentials, const char *name,
                            const char *address, const struct link_handlers *handlers,
                            void *context);

/* These accept links until the daemon ends. */
bool listen_for_hosts(struct loop *loop, struct credentials *credentials, const char *address,
                      const struct link_handlers *handlers, void *context, struct error *error);
bool listen_for_users(struct loop *loop, const char *path, const struct link_handlers *handlers,
                      void *context, struct error *error);

/* Takes over a connected unix socket to one of this daemon's own processes. It is open at once. */
struct link *link_adopt(struct loop *loop, int fd, const struct link_handlers *handlers,
                        void *context);

/* Has the link close the moment that this process dies; see crash_notifier.h. */
void link_entrust(struct link *link);

void link_hand_over(struct link *link, const struct link_handlers *handlers, void *context);
const struct identity *link_peer(const struct link *link);

/* Copies the message. What is sent in one turn of the loop leaves in one write. */
void link_send(struct link *link, const Message *message);

/* Bytes that the other end has yet to take. Past 64 MiB the link closes. */
size_t link_backlog(const struct link *link);

/* The least that the kernel has seen on a link between hosts that is open. */
int64_t link_round_trip_ms(const struct link *link);

/* Bytes that have come, and are not yet messages. */
size_t link_undelivered(const struct link *link);

/* A paused link delivers and reads nothing, so that the other end has to wait. */
void link_pause(struct link *link, bool paused);

/* Refuses that certificate from now on, and soon closes the links that rest on it. */
void links_revoke(struct credentials *credentials, uint64_t serial);

/* Soon closes every link between hosts, so that all are made again with renewed credentials. */
void links_renew(struct credentials *credentials);

/* No handler is called after this. NULL is fine. */
void link_close(struct link *link);
