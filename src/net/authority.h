/* authority.h - the cluster's own certificate authority: its key and certificate, in one file. */
#pragma once

#include "base/text.h"
#include "net/identity.h"

/* Makes a new authority, and saves it at `path` for its owner's eyes only. */
bool authority_create(const char *path, const char *cluster, struct error *error);

struct authority *authority_load(const char *path, struct error *error);
void authority_free(struct authority *authority);

/* The certificates that the authority at `path` has issued to `host`, oldest first. It lists them
 * in a file beside its own. The caller frees the serials. */
struct issued {
    uint64_t *serials;
    size_t count;
    bool to_a_head; /* or a witness */
};

bool authority_issued(const char *path, const char *host, struct issued *issued,
                      struct error *error);

/* Adds to `pem` a new key and certificate for a host, as credentials_load() reads them. */
bool authority_issue(const struct authority *authority, const char *host, enum role role,
                     int64_t lifetime_days, struct text *pem, struct error *error);
