/* local.h - a local cluster: one directory, with a folder for each daemon. */
#pragma once

#include "base/file.h"
#include "net/identity.h"

#define LOGIN_NAME "login"
#define FLEET_NAME "simulated" /* the one daemon for all nodes, where those are many */
#define CONFIG_FILE "muster.conf"

/* Written last, so it shows that the directory holds a whole cluster. */
#define MARKER_FILE "local-cluster"

struct daemon {
    char name[MAX_NAME_LENGTH + 1];
    enum role role;
    struct path folder;
    int pid; /* 0 if it is not running */
};

struct daemons {
    struct daemon *all; /* in natural order of their names; the caller frees it */
    size_t count;
};

/* `given`, or if that is NULL the user's default, as an absolute path. */
struct path local_directory(const char *given);
struct path local_socket(const char *directory);
bool local_exists(const char *directory);

/* Whether a command is meant for a local cluster: one that --dir names, or that MUSTER_SOCKET leads
 * to, or the default one on a host that belongs to no other. */
bool local_is_meant(const char *given, struct path *directory);

/* These end the program if they fail. The lock keeps other runs of `up` and `down` out until then.
 */
void local_require(const char *directory);
void local_lock(const char *directory);
struct daemons local_daemons(const char *directory);

struct path daemon_file(const struct daemon *daemon, const char *name);

/* For a daemon that this program has started: waits until it holds its directory. */
void daemon_await_start(const struct daemon *daemon);

/* Stops the heads and witnesses, or else the others, and waits until they have gone. */
void daemons_stop(const struct daemons *daemons, bool heads);

/* Complains that the daemon has stopped, quoting the last line of its log. */
void daemon_complain(const struct daemon *daemon);
