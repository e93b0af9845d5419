/* dial.c - resolve a host's address, and try each result in turn until one connects. */
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <stdio.h>
#include <unistd.h>

#include "base/address.h"
#include "base/alloc.h"
#include "net/stream.h"

enum {
    CONNECT_MS = 1500
};

struct dialer {
    struct link *link; /* NULL once it has been closed */
    struct loop *loop;
    struct credentials *credentials;
    char *address;

    /* The lookup's thread has these while `resolving`. */
    bool resolving;
    struct addrinfo *results;
    struct error error;

    const struct addrinfo *next;
    bool all_refused;
    int fd;
    struct watch *watch;
    struct timer timer;
};

static void free_dialer(void *context)
{
    struct dialer *dialer = context;

    if (dialer->link)
        dialer->link->abandon = NULL;
    dialer->link = NULL;
    if (dialer->resolving)
        return;
    timer_stop(&dialer->timer);
    watch_close(dialer->watch);
    if (dialer->results)
        freeaddrinfo(dialer->results);
    free(dialer->address);
    free(dialer);
}

static void note_failure(struct dialer *dialer, int cause)
{
    dialer->all_refused &= cause == ECONNREFUSED;
    error_set(&dialer->error, "%s", strerror(cause));
    watch_close(dialer->watch);
    dialer->watch = NULL;
}

static void on_connected(void *context);

static void try_next(struct dialer *dialer)
{
    for (const struct addrinfo *target; (target = dialer->next);) {
        dialer->next = target->ai_next;
        dialer->fd = socket(target->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (dialer->fd >= 0) {
            dialer->watch = watch_new(dialer->link->loop, dialer->fd, on_connected, dialer);
            if (connect(dialer->fd, target->ai_addr, target->ai_addrlen) == 0 ||
                errno == EINPROGRESS) {
                watch_for(dialer->watch, WATCH_WRITE);
                timer_set(&dialer->timer, CONNECT_MS);
                return;
            }
        }
        note_failure(dialer, errno);
    }

    struct error error = dialer->error; /* the dialer goes with its link */

    link_fail(dialer->link, dialer->all_refused, error.text);
}

static void on_timeout(void *context)
{
    note_failure(context, ETIMEDOUT);
    try_next(context);
}

static void on_connected(void *context)
{
    struct dialer *dialer = context;
    struct link *link = dialer->link;
    int cause = 0;
    socklen_t size = sizeof cause;

    getsockopt(dialer->fd, SOL_SOCKET, SO_ERROR, &cause, &size);

    int fd = cause ? -1 : fcntl(dialer->fd, F_DUPFD_CLOEXEC, 0); /* the watch closes the original */

    if (fd < 0) {
        note_failure(dialer, cause ? cause : errno);
        try_next(dialer);
        return;
    }

    link_start_tls(link, fd, dialer->credentials);
    free_dialer(dialer);
}

static void look_up(struct dialer *dialer, int flags)
{
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV | flags};
    struct address address;

    if (!address_parse(dialer->address, &address, &dialer->error))
        return;

    int code = getaddrinfo(address.host, address.port, &hints, &dialer->results);

    if (code)
        error_set(&dialer->error, "%s: %s", address.host, gai_strerror(code));
}

static void resolve(void *dialer)
{
    look_up(dialer, 0);
}

static void on_resolved(void *context)
{
    struct dialer *dialer = context;

    timer_init(&dialer->timer, dialer->loop, on_timeout, dialer);
    dialer->resolving = false;
    dialer->next = dialer->results;
    dialer->all_refused = dialer->results;
    if (dialer->link)
        try_next(dialer);
    else
        free_dialer(dialer);
}

struct link *link_dial(struct loop *loop, struct credentials *credentials, const char *name,
                       const char *address, const struct link_handlers *handlers, void *context)
{
    struct link *link = link_new(loop, handlers, context);
    struct dialer *dialer = NEW(struct dialer);

    *dialer = (struct dialer){link, loop, credentials, copy_string(address), .resolving = true};
    timer_init(&dialer->timer, loop, on_resolved, dialer);
    snprintf(link->peer.name, sizeof link->peer.name, "%s", name);
    link->known_to_owner = true;
    link->abandon = free_dialer;
    link->dialer = dialer;
    look_up(dialer, AI_NUMERICHOST);
    if (dialer->results)
        timer_set(&dialer->timer, 0);
    else
        loop_look_up(loop, OF_HOSTS, resolve, on_resolved, dialer);
    return link;
}

struct link *link_dial_node(struct loop *loop, struct credentials *credentials, const char *name,
                            const char *address, const struct link_handlers *handlers,
                            void *context)
{
    struct link *link = link_dial(loop, credentials, name, address, handlers, context);

    link->peer.role = ROLE_NODE;
    return link;
}
