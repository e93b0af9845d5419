/* host.h - what every daemon has, and how it starts. */
#pragma once

#include "net/config.h"
#include "net/credentials.h"
#include "net/loop.h"

struct host {
    struct loop *loop;
    struct config config;
    struct credentials *credentials;
    const struct identity *identity;
    int64_t pid;
};

/* Reads the configuration and credentials, and makes sure that no other daemon uses the same
 * directory. Ends the program if it cannot. The host lasts until the program ends. */
struct host *host_start(const char *config_path);

/* Tells systemd, if that is what started us. */
void host_announce_ready(void);

/* The pid of the daemon that uses `directory`, or 0. */
int daemon_pid(const char *directory);
