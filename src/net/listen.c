/* listen.c - accept links from other hosts, and from this host's users. */
#include <errno.h>
#include <grp.h>
#include <netdb.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/address.h"
#include "base/alloc.h"
#include "base/log.h"
#include "base/socket.h"
#include "base/user.h"
#include "net/crash_notifier.h"
#include "net/stream.h"

enum {
    ACCEPTS_PER_TURN = 16, /* handshakes are slow, and heartbeats must get their turn */
    PAUSE_MS = 200,
    MAX_GROUPS = 1024,     /* of one user; any more are left out */
    ENTRY_BYTES = 1 << 20, /* a group's entry lists all its members */
};

struct listener {
    struct loop *loop;
    struct credentials *credentials; /* NULL for users */
    const struct link_handlers *handlers;
    void *context;
    int fd;
    struct watch *watch;
    struct timer pause;
};

struct local_peer {
    struct link *link;
    int fd;
    struct ucred process;
    bool failed;
};

/* Some name services answer ENOENT for an id that they do not know. */
static bool is_failure(int code)
{
    return code != 0 && code != ENOENT;
}

static struct user_name group_name(struct local_peer *peer, gid_t gid, char *buffer)
{
    struct user_name name;
    struct group entry, *group;
    int code = getgrgid_r(gid, &entry, buffer, ENTRY_BYTES, &group);

    peer->failed |= is_failure(code) && code != ERANGE;
    if (group)
        snprintf(name.text, sizeof name.text, "%s", group->gr_name);
    else
        snprintf(name.text, sizeof name.text, "%u", gid);
    return name;
}

/* Those that the process has, and those that its user has joined since logging in. */
static void name_groups(struct local_peer *peer, bool has_name, char *buffer)
{
    struct identity *who = &peer->link->peer;
    gid_t gids[2 * MAX_GROUPS];
    socklen_t size = sizeof gids / 2;
    size_t count =
        getsockopt(peer->fd, SOL_SOCKET, SO_PEERGROUPS, gids, &size) == 0 ? size / sizeof *gids : 0;
    int listed = MAX_GROUPS;

    if (has_name) {
        getgrouplist(who->name, peer->process.gid, gids + count, &listed);
        count += (size_t)MIN(listed, MAX_GROUPS);
    }
    for (size_t i = 0; i < count; i++) {
        size_t first = 0;

        while (gids[first] != gids[i])
            first++;
        if (first == i && gids[i] != peer->process.gid) {
            struct user_name name = group_name(peer, gids[i], buffer);

            text_add(&who->groups, name.text, strlen(name.text) + 1);
        }
    }
}

/* An id that has no name goes by its number. A name service that fails is not the same as that. */
static void name_visitor(void *context)
{
    struct local_peer *peer = context;
    struct identity *who = &peer->link->peer;
    char *buffer = must(malloc(ENTRY_BYTES));
    struct passwd entry, *user;

    *who = (struct identity){ROLE_USER, .uid = peer->process.uid};
    snprintf(who->name, sizeof who->name, "%u", peer->process.uid);

    int code = getpwuid_r(peer->process.uid, &entry, buffer, ENTRY_BYTES, &user);

    peer->failed = is_failure(code);
    if (user)
        snprintf(who->name, sizeof who->name, "%s", user->pw_name);
    snprintf(who->group, sizeof who->group, "%s", group_name(peer, peer->process.gid, buffer).text);
    name_groups(peer, user, buffer);
    free(buffer);
}

static void admit_visitor(void *context)
{
    struct local_peer *peer = context;

    if (peer->failed) {
        log_line("cannot look up the user with uid %u, or one of its groups", peer->process.uid);
        close(peer->fd);
        link_close(peer->link);
    } else {
        link_start_plain(peer->link, peer->fd);
    }
    free(peer);
}

static void greet_user(const struct listener *listener, int fd)
{
    struct ucred process;
    socklen_t size = sizeof process;

    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &process, &size) < 0) {
        close(fd);
        return;
    }

    struct local_peer *peer = NEW(struct local_peer);

    *peer = (struct local_peer){link_new(listener->loop, listener->handlers, listener->context), fd,
                                process};
    loop_look_up(listener->loop, OF_USERS, name_visitor, admit_visitor, peer);
}

static void greet_host(const struct listener *listener, int fd)
{
    link_start_tls(link_new(listener->loop, listener->handlers, listener->context), fd,
                   listener->credentials);
}

static void resume(void *context)
{
    watch_for(((struct listener *)context)->watch, WATCH_READ);
}

static void on_ready(void *context)
{
    struct listener *listener = context;

    for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
        int fd = accept4(listener->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

        if (fd < 0 && (errno == EMFILE || errno == ENFILE)) {
            log_line("cannot accept a connection: %m; raise the limit on open files");
            watch_for(listener->watch, 0);
            timer_set(&listener->pause, PAUSE_MS);
        }
        if (fd < 0)
            return;
        (listener->credentials ? greet_host : greet_user)(listener, fd);
    }
}

static void start(struct listener settings)
{
    struct listener *listener = NEW(struct listener);

    *listener = settings;
    listener->watch = watch_new(listener->loop, listener->fd, on_ready, listener);
    timer_init(&listener->pause, listener->loop, resume, listener);
    resume(listener);
}

static int bind_numeric(const char *host, const char *port)
{
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICHOST};
    struct addrinfo *target;

    if (getaddrinfo(host, port, &hints, &target) != 0) {
        errno = EAFNOSUPPORT;
        return -1;
    }

    int fd = socket(target->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (fd >= 0) {
        setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
        if (bind(fd, target->ai_addr, target->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0) {
            close(fd);
            fd = -1;
        }
    }
    freeaddrinfo(target);
    return fd;
}

bool listen_for_hosts(struct loop *loop, struct credentials *credentials, const char *address,
                      const struct link_handlers *handlers, void *context, struct error *error)
{
    struct address own;

    if (!address_parse(address, &own, error))
        return false;

    /* A name stands for all of the host's addresses: Debian maps a host's own name to loopback. */
    const char *hosts[] = {own.host, "::", "0.0.0.0"};

    ARRAY_EACH (host, hosts) {
        int fd = bind_numeric(*host, own.port);

        if (fd >= 0) {
            crash_notifier_add(fd);
            start((struct listener){loop, credentials, handlers, context, fd});
            return true;
        }
        if (errno != EAFNOSUPPORT)
            break;
    }
    return fail(error, "cannot listen on %s: %m", address);
}

bool listen_for_users(struct loop *loop, const char *path, const struct link_handlers *handlers,
                      void *context, struct error *error)
{
    int fd = unix_listen(path);

    if (fd < 0)
        return fail(error, "cannot listen on %s: %m", path);
    start((struct listener){loop, NULL, handlers, context, fd});
    return true;
}
