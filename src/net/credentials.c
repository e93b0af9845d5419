#include "net/credentials.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <time.h>

#include "base/alloc.h"
#include "base/file.h"

enum {
    MAX_FILE_BYTES = 64 * 1024
};

struct credentials {
    SSL_CTX *context;
    struct identity identity;
    uint64_t authority;
};

const char *tls_complaint(void)
{
    const char *reason = ERR_reason_error_string(ERR_peek_last_error());

    ERR_clear_error();
    return reason ? reason : "unknown cause";
}

static bool read_identity(const X509 *certificate, struct identity *identity)
{
    X509_NAME *subject = X509_get_subject_name(certificate);
    struct error unused;
    struct tm expiry;
    char role[16];

    *identity = (struct identity){0};
    if (X509_NAME_get_text_by_NID(subject, NID_commonName, identity->name, sizeof identity->name) <
            0 ||
        X509_NAME_get_text_by_NID(subject, NID_organizationName, identity->cluster,
                                  sizeof identity->cluster) < 0 ||
        X509_NAME_get_text_by_NID(subject, NID_organizationalUnitName, role, sizeof role) < 0 ||
        !ASN1_INTEGER_get_uint64(&identity->serial, X509_get0_serialNumber(certificate)) ||
        !ASN1_TIME_to_tm(X509_get0_notAfter(certificate), &expiry))
        return false;
    identity->expires_ms = 1000 * (int64_t)timegm(&expiry);
    return check_name(identity->name, &unused) && role_parse(role, &identity->role);
}

static bool configure(struct credentials *credentials, EVP_PKEY *key, X509 *certificate,
                      X509 *authority)
{
    SSL_CTX *context = credentials->context = must(SSL_CTX_new(TLS_method()));

    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF); /* frames delimit themselves */
    SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                                  SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
    return SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) &&
           SSL_CTX_set_num_tickets(context, 0) && SSL_CTX_use_certificate(context, certificate) &&
           SSL_CTX_use_PrivateKey(context, key) && SSL_CTX_check_private_key(context) &&
           X509_STORE_add_cert(SSL_CTX_get_cert_store(context), authority) &&
           ASN1_INTEGER_get_uint64(&credentials->authority, X509_get0_serialNumber(authority)) &&
           read_identity(certificate, &credentials->identity);
}

static bool parse(struct credentials *credentials, const struct text *pem)
{
    BIO *input = must(BIO_new_mem_buf(text_string(pem), (int)pem->size));
    EVP_PKEY *key = PEM_read_bio_PrivateKey(input, NULL, NULL, "");
    X509 *certificate = PEM_read_bio_X509(input, NULL, NULL, NULL);
    X509 *authority = PEM_read_bio_X509(input, NULL, NULL, NULL);
    bool ok =
        key && certificate && authority && configure(credentials, key, certificate, authority);

    X509_free(authority);
    X509_free(certificate);
    EVP_PKEY_free(key);
    BIO_free(input);
    return ok;
}

static void credentials_free(struct credentials *credentials)
{
    SSL_CTX_free(credentials->context);
    free(credentials);
}

struct credentials *credentials_load(const char *path, struct error *error)
{
    struct credentials *credentials = NEW(struct credentials);
    struct text pem = {0};
    bool ok = read_file(path, MAX_FILE_BYTES, &pem, error) &&
              (parse(credentials, &pem) ||
               fail(error, "%s does not hold a host's key, its certificate and the cluster's (%s)",
                    path, tls_complaint()));

    text_free(&pem);
    if (ok)
        return credentials;
    credentials_free(credentials);
    return NULL;
}

bool credentials_identify(const char *path, struct identity *identity, struct error *error)
{
    struct credentials *credentials = credentials_load(path, error);

    if (!credentials)
        return false;
    *identity = credentials->identity;
    credentials_free(credentials);
    return true;
}

const struct identity *credentials_identity(const struct credentials *credentials)
{
    return &credentials->identity;
}

uint64_t credentials_authority(const struct credentials *credentials)
{
    return credentials->authority;
}

SSL *credentials_session(const struct credentials *credentials)
{
    return must(SSL_new(credentials->context));
}

bool session_identity(const SSL *session, struct identity *identity)
{
    const X509 *certificate = SSL_get0_peer_certificate(session);

    return certificate && read_identity(certificate, identity);
}
