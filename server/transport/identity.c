#include "server/transport/identity.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <string.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "io/net/config_folder.h"
#include "io/net/token.h"

/* Key and certificate share a file, so that they are made in one step. */
#define IDENTITY_FILE "server.pem"

/* It is trusted by fingerprint alone, and a Raspberry Pi may not know the date when it is made. */
#define NOT_BEFORE "20000101000000Z"
#define NOT_AFTER "99991231235959Z"

static bool add_extension(X509 *certificate, int kind, const char *value) {
    X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, NULL, kind, value);
    bool added = extension && X509_add_ext(certificate, extension, -1);
    X509_EXTENSION_free(extension);
    return added;
}

/* Apple's systems refuse a server's certificate that lacks either extension. */
static bool add_names(X509 *certificate) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-";
    char host[HOST_NAME_MAX + 1] = "", names[256] = "DNS:localhost,IP:127.0.0.1,IP:::1";
    gethostname(host, sizeof host - 1);
    host[strspn(host, letters)] = '\0';
    if (*host)
        dw_text_append(names, sizeof names, ",DNS:%s,DNS:%s.local", host, host);
    return add_extension(certificate, NID_subject_alt_name, names) &&
           add_extension(certificate, NID_ext_key_usage, "serverAuth");
}

static bool sign_own_certificate(X509 *certificate, EVP_PKEY *key) {
    uint64_t serial;
    X509_NAME *name = X509_get_subject_name(certificate);
    return dw_random_bytes((uint8_t *)&serial, sizeof serial, NULL) == DW_OK &&
           ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial) &&
           X509_set_version(certificate, X509_VERSION_3) &&
           ASN1_TIME_set_string_X509(X509_getm_notBefore(certificate), NOT_BEFORE) &&
           ASN1_TIME_set_string_X509(X509_getm_notAfter(certificate), NOT_AFTER) &&
           X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const uint8_t *)"depthwire", -1,
                                      -1, 0) &&
           X509_set_issuer_name(certificate, name) && X509_set_pubkey(certificate, key) &&
           add_names(certificate) && X509_sign(certificate, key, EVP_sha256());
}

static dw_status create_identity_file(dw_error *error) {
    EVP_PKEY *key = EVP_EC_gen("P-256");
    X509 *certificate = X509_new();
    BIO *pem = BIO_new(BIO_s_mem());
    dw_status status;
    if (key && certificate && pem && sign_own_certificate(certificate, key) &&
        PEM_write_bio_X509(pem, certificate) &&
        PEM_write_bio_PrivateKey(pem, key, NULL, NULL, 0, NULL, NULL)) {
        char *bytes;
        long size = BIO_get_mem_data(pem, &bytes);
        status = dw_config_write(IDENTITY_FILE, bytes, size, false, error);
    } else {
        status = dw_fail(error, DW_ERROR_IO,
                         "OpenSSL cannot make a certificate; give one with --certificate");
    }
    BIO_free(pem);
    X509_free(certificate);
    EVP_PKEY_free(key);
    return status;
}

static dw_status load(dw_identity *identity, const char *certificate, const char *key,
                      dw_error *error) {
    SSL_CTX *context = identity->context;
    if (access(certificate, R_OK) != 0)
        return dw_fail_errno(error, errno, "read", certificate);
    if (access(key, R_OK) != 0)
        return dw_fail_errno(error, errno, "read", key);
    if (!SSL_CTX_use_certificate_chain_file(context, certificate) ||
        !dw_certificate_fingerprint(SSL_CTX_get0_certificate(context), identity->fingerprint))
        return dw_fail(error, DW_ERROR_DATA,
                       "%s holds no usable certificate in PEM form; replace it", certificate);
    /* An empty passphrase, so that OpenSSL does not ask for one on the terminal. */
    SSL_CTX_set_default_passwd_cb_userdata(context, "");
    if (!SSL_CTX_use_PrivateKey_file(context, key, SSL_FILETYPE_PEM) ||
        !SSL_CTX_check_private_key(context))
        return dw_fail(error, DW_ERROR_DATA,
                       "%s does not hold the certificate's key; give that with --key, in PEM form "
                       "and with no passphrase",
                       key);
    return DW_OK;
}

dw_status dw_identity_open(dw_identity *identity, const char *certificate, const char *key,
                           dw_error *error) {
    char path[PATH_MAX];
    if (key && !certificate)
        return dw_fail(error, DW_ERROR_USAGE, "--key needs --certificate");
    if (!certificate) {
        DW_TRY(dw_config_path(IDENTITY_FILE, path, error));
        if (access(path, F_OK) != 0)
            DW_TRY(create_identity_file(error));
        certificate = path;
    }
    identity->context = dw_tls_context_create(true);
    if (!identity->context)
        return dw_fail_memory(error);
    dw_status status = load(identity, certificate, key ? key : certificate, error);
    ERR_clear_error();
    return status;
}

void dw_identity_close(dw_identity *identity) {
    SSL_CTX_free(identity->context);
}
