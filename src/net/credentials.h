/* credentials.h - a host's key and certificate, and the authority that it trusts.
 *
 * They are three PEM blocks in one file: the key, the host's certificate, and the authority's. A
 * certificate's subject is O=cluster, OU=role, CN=host. */
#pragma once

#include "net/identity.h"

struct credentials *credentials_load(const char *path, struct error *error);

/* Reads only whose they are. */
bool credentials_identify(const char *path, struct identity *identity, struct error *error);

const struct identity *credentials_identity(const struct credentials *credentials);

/* Tells this cluster from any other of the same name. */
uint64_t credentials_authority(const struct credentials *credentials);

/* For links: a TLS 1.3 session that demands a certificate from the same authority. */
struct ssl_st *credentials_session(const struct credentials *credentials);
bool session_identity(const struct ssl_st *session, struct identity *identity);

/* OpenSSL's last complaint on this thread. */
const char *tls_complaint(void);
