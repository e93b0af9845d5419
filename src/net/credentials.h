/* credentials.h - a host's key and certificate, and the authority that it trusts.
 *
 * They are three PEM blocks in one file: the key, the host's certificate, and the authority's. A
 * certificate's subject is O=cluster, OU=role, CN=host. */
#pragma once

#include "base/text.h"
#include "net/identity.h"
#include "wire/wire.h"

struct credentials *credentials_load(const char *path, struct error *error);

/* These read only whose they are. */
bool credentials_identify_text(struct bytes pem, struct identity *identity);
bool credentials_identify(const char *path, struct identity *identity, struct error *error);

const struct identity *credentials_identity(const struct credentials *credentials);

/* Takes up a renewed certificate for the same host, role and authority. */
bool credentials_reload(struct credentials *credentials, const char *path, struct error *error);

/* Returns false if that certificate was revoked already. */
bool credentials_revoke(struct credentials *credentials, uint64_t serial);
bool credentials_reject(const struct credentials *credentials, uint64_t serial);

/* For links: the list of those that rest on these credentials. */
struct link **credentials_links(struct credentials *credentials);

/* For links: a TLS 1.3 session that demands a certificate from the same authority. */
struct ssl_st *credentials_session(const struct credentials *credentials);
bool session_identity(const struct ssl_st *session, struct identity *identity);

/* OpenSSL's last complaint on this thread. */
const char *tls_complaint(void);

/* Replaces an owned field's bytes with their SHA-256. */
void digest_in_place(ProtobufCBinaryData *field);
