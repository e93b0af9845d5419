/* local.h - a local cluster: one directory, with a folder for each daemon. */
#pragma once

#include "base/file.h"
#include "net/identity.h"

#define LOGIN_NAME "login"
#define CONFIG_FILE "muster.conf"
#define CREDENTIALS_FILE "host.pem"
#define AUTHORITY_FILE "authority.pem"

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

/* These end the program if they fail. The lock keeps other runs of `up` and `down` out until then.
 */
void local_require(const char *directory);
void local_lock(const char *directory);
struct daemons local_daemons(const char *directory);

/* The directory that holds this program, and so the daemons. */
struct path programs_directory(void);

/* Starts the daemon's program with its configuration and up to three more arguments, ended by NULL.
 * It gets a session of its own, and writes to the daemon's log. Returns its pid. */
int daemon_spawn(const struct daemon *daemon, const char *const *arguments);

/* The same, and waits for it. If it fails, so does this program, with its last words. */
void daemon_run(const struct daemon *daemon, const char *const *arguments);

/* Complains that the daemon has stopped, quoting the last line of its log. */
void daemon_complain(const struct daemon *daemon);
