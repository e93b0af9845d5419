/* identity.h - who is at the other end of a link. */
#pragma once

#include "base/text.h"
#include "base/units.h"

enum role {
    ROLE_HEAD,    /* speaks Raft, and vouches for its own users */
    ROLE_WITNESS, /* speaks Raft, and serves nobody */
    ROLE_LOGIN,   /* vouches for any user */
    ROLE_NODE,    /* speaks for itself, and for the users whose jobs it runs */
    ROLE_USER,    /* a process on this host */
};

struct identity {
    enum role role;
    char name[MAX_USER_LENGTH + 1];

    /* A host's, from its certificate. */
    char cluster[MAX_NAME_LENGTH + 1];
    uint64_t authority; /* tells the cluster from any other of its name; known only of this host */
    uint64_t serial;
    int64_t expires_ms;
    char address[48]; /* in digits, and known only of a host at the other end of a link */

    /* A user's, from the kernel. */
    uint32_t uid;
    char group[MAX_USER_LENGTH + 1];
    struct text groups; /* the others, each ended by a NUL; its link owns them */
};

const char *role_name(enum role role);

/* Reads the name of a host's role. */
bool role_parse(const char *name, enum role *role);
bool role_speaks_raft(enum role role);
