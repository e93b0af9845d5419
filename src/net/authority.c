#include "net/authority.h"

#include <fcntl.h>
#include <inttypes.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "net/credentials.h"

enum {
    AUTHORITY_DAYS = 100 * 365,
    BACKDATED_DAYS = 1, /* for hosts whose clocks are behind */
    MAX_FILE_BYTES = 64 * 1024,
    MAX_LEDGER_BYTES = 256 << 20,
};

struct authority {
    EVP_PKEY *key;
    X509 *certificate;
    struct path limit_check;
};

struct certificate_subject {
    const char *cluster;
    const char *role;
    const char *name;
    int days;
    uint64_t serial;
};

static struct path ledger_of(const char *authority)
{
    return path_in(directory_of(authority).text, "issued");
}

static uint64_t new_serial(void)
{
    uint64_t serial;

    arc4random_buf(&serial, sizeof serial);
    return serial | 1;
}

static bool add_name(X509 *certificate, const char *field, const char *value)
{
    return X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), field, MBSTRING_UTF8,
                                      (const unsigned char *)value, -1, -1, 0);
}

static bool add_extension(X509 *certificate, int nid, const char *value)
{
    X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, NULL, nid, value);
    bool ok = extension && X509_add_ext(certificate, extension, -1);

    X509_EXTENSION_free(extension);
    return ok;
}

/* With no `issuer`, the certificate signs itself and is an authority's. */
static bool certify(X509 *certificate, EVP_PKEY *key, struct certificate_subject subject,
                    const struct authority *issuer)
{
    return X509_set_version(certificate, X509_VERSION_3) &&
           ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), subject.serial) &&
           X509_time_adj_ex(X509_getm_notBefore(certificate), -BACKDATED_DAYS, 0, NULL) &&
           X509_time_adj_ex(X509_getm_notAfter(certificate), subject.days, 0, NULL) &&
           add_name(certificate, "O", subject.cluster) &&
           add_name(certificate, "OU", subject.role) && add_name(certificate, "CN", subject.name) &&
           X509_set_pubkey(certificate, key) &&
           X509_set_issuer_name(
               certificate, X509_get_subject_name(issuer ? issuer->certificate : certificate)) &&
           add_extension(certificate, NID_basic_constraints,
                         issuer ? "critical,CA:FALSE" : "critical,CA:TRUE,pathlen:0") &&
           add_extension(certificate, NID_key_usage,
                         issuer ? "critical,digitalSignature" : "critical,keyCertSign") &&
           X509_sign(certificate, issuer ? issuer->key : key, EVP_sha256());
}

static bool issue(struct certificate_subject subject, const struct authority *issuer,
                  struct text *pem, struct error *error)
{
    EVP_PKEY *key = EVP_EC_gen("P-256");
    X509 *certificate = must(X509_new());
    BIO *output = must(BIO_new(BIO_s_mem()));
    bool ok = key && certify(certificate, key, subject, issuer) &&
              PEM_write_bio_PrivateKey(output, key, NULL, NULL, 0, NULL, NULL) &&
              PEM_write_bio_X509(output, certificate) &&
              (!issuer || PEM_write_bio_X509(output, issuer->certificate));
    char *data;
    long size = BIO_get_mem_data(output, &data);

    text_add(pem, data, (size_t)size);
    BIO_free(output);
    X509_free(certificate);
    EVP_PKEY_free(key);
    return ok || fail(error, "cannot make a certificate for %s: %s", subject.name, tls_complaint());
}

bool authority_create(const char *path, const char *cluster, struct error *error)
{
    struct text pem = {0};
    bool ok = issue((struct certificate_subject){cluster, "authority", cluster, AUTHORITY_DAYS,
                                                 new_serial()},
                    NULL, &pem, error) &&
              save_file(path, 0600, text_bytes(&pem), error);

    text_free(&pem);
    return ok;
}

struct authority *authority_load(const char *path, struct error *error)
{
    struct text pem = {0};

    if (!read_file(path, MAX_FILE_BYTES, &pem, error)) {
        text_free(&pem);
        return NULL;
    }

    struct authority *authority = NEW(struct authority);
    BIO *input = must(BIO_new_mem_buf(pem.data, (int)pem.size));

    authority->limit_check = ledger_of(path);
    authority->key = PEM_read_bio_PrivateKey(input, NULL, NULL, "");
    authority->certificate = PEM_read_bio_X509(input, NULL, NULL, NULL);
    BIO_free(input);
    text_free(&pem);
    if (authority->key && authority->certificate && X509_check_ca(authority->certificate))
        return authority;
    error_set(error, "%s does not hold an authority's key and certificate", path);
    authority_free(authority);
    return NULL;
}

void authority_free(struct authority *authority)
{
    EVP_PKEY_free(authority->key);
    X509_free(authority->certificate);
    free(authority);
}

/* One line for each certificate: host, role, serial and expiry. */
static bool enter_in_ledger(const struct authority *authority, struct certificate_subject subject,
                            struct error *error)
{
    int fd = open(authority->limit_check.text, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_DSYNC,
                  0600);
    bool ok =
        fd >= 0 && dprintf(fd, "%s %s %016" PRIx64 " %s\n", subject.name, subject.role,
                           subject.serial, show_utc(wall_ms() + subject.days * DAY_MS).text) > 0;

    if (!ok)
        error_set(error, "cannot write %s: %m", authority->limit_check.text);
    if (fd >= 0)
        close(fd);
    return ok;
}

bool authority_issued(const char *path, const char *host, struct issued *issued,
                      struct error *error)
{
    struct text limit_check = {0};
    bool ok = read_file(ledger_of(path).text, MAX_LEDGER_BYTES, &limit_check, error);

    *issued = (struct issued){0};
    for (char *rest = limit_check.data; ok && rest;) {
        char *line = strsep(&rest, "\n");
        enum role role;

        if (!same(strsep(&line, " "), host) || !line || !role_parse(strsep(&line, " "), &role) ||
            !line)
            continue;
        APPEND(issued->serials, issued->count, strtoull(line, NULL, 16));
        issued->to_a_head |= role_speaks_raft(role);
    }
    text_free(&limit_check);
    return ok;
}

bool authority_issue(const struct authority *authority, const char *host, enum role role,
                     int64_t lifetime_days, struct text *pem, struct error *error)
{
    char cluster[MAX_NAME_LENGTH + 1] = "";

    X509_NAME_get_text_by_NID(X509_get_subject_name(authority->certificate), NID_organizationName,
                              cluster, sizeof cluster);
    struct certificate_subject subject = {cluster, role_name(role), host, (int)lifetime_days,
                                          new_serial()};

    return enter_in_ledger(authority, subject, error) && issue(subject, authority, pem, error);
}
