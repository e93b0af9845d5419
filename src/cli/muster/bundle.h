/* bundle.h - all that a host needs to join, in one text file: its configuration, then its
 * credentials. It holds a private key. */
#pragma once

#include "net/authority.h"
#include "net/config.h"

#define SERVICE_USER "muster"

enum {
    DEFAULT_CERTIFICATE_DAYS = 5 * 365
};

struct enrollment {
    const char *name;
    enum role role;
    int64_t days;
    bool local; /* its files go beside its configuration, and not in the system's places */
    const char *sections; /* the rest of its configuration */
};

/* These end the program if they fail. */
struct authority *open_authority(const char *path);
struct text bundle_make(const struct authority *authority, const struct enrollment *enrollment);

/* Sets the host up, and frees the bundle. A configuration that is there already stays as it is, so
 * that this also renews a certificate; a running daemon then takes it up. Returns that daemon's
 * pid, or 0. */
int bundle_install(struct text *bundle, const char *config_path, struct identity *identity);
