/* host.h - what every daemon has, and how it starts. */
#pragma once

#include "net/config.h"
#include "net/credentials.h"
#include "net/loop.h"

#define STATE_DIRECTORY "state" /* in a head's directory */

struct host {
    struct loop *loop;
    const char *config_path;
    struct config config;
    struct credentials *credentials;
    const struct identity *identity;
    int64_t pid;
    int64_t newest_format; /* FORMAT_VERSION, but in a simulated head that has yet to be upgraded */
};

/* Reads the configuration and credentials, and makes sure that no other daemon uses the same
 * directory. Ends the program if it cannot. The host lasts until the program ends, and reads its
 * credentials again at SIGHUP. A head that root has started becomes the owner of its directory. */
struct host *host_start(const char *config_path);

/* A small file in the daemon's directory that keeps a message across restarts. Losing it is no
 * harm. The reader returns an owned message, or NULL. */
void host_remember(const struct host *host, const char *name, const void *message);
void *host_recall(const struct host *host, const char *name,
                  const ProtobufCMessageDescriptor *type);

/* Tells systemd, if that is what started us. */
void host_announce_ready(void);

/* The pid of the daemon that uses `directory`, or 0. */
int daemon_pid(const char *directory);
