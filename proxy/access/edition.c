#include "proxy/access/edition.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <stdlib.h>

#include "common/error.h"
#include "proxy/access/plugin_loader.h"

static const char *tls_problem(void)
{
    unsigned long first = ERR_get_error();

    ERR_clear_error();
    if (ERR_SYSTEM_ERROR(first))
        return strerrordesc_np(ERR_GET_REASON(first));
    if (ERR_GET_LIB(first) == ERR_LIB_X509)
        return "it does not belong to the certificate";
    if (ERR_GET_LIB(first) == ERR_LIB_SSL && ERR_reason_error_string(first) != NULL)
        return ERR_reason_error_string(first);
    return "it must be in PEM format, without a passphrase";
}

static bool load_certificate(struct edition *edition, struct rg_error *error)
{
    static char no_passphrase[] = "";
    const struct listener_tls *tls = &edition->settings->tls;

    if (tls->certificate == NULL)
        return true;

    SSL_CTX *context = edition->tls = SSL_CTX_new(TLS_server_method());
    if (context == NULL || SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) != 1)
        return error_out_of_memory(error);
    /* Left to itself, the library asks on the terminal. */
    SSL_CTX_set_default_passwd_cb_userdata(context, no_passphrase);
    /* Database clients do not resume sessions, so tickets would only cost time. */
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(context, 0);
    if (SSL_CTX_use_certificate_chain_file(context, tls->certificate) != 1)
        return settings_error(edition->settings, tls->origin, error,
                              "cannot use the certificate %s: %s", tls->certificate, tls_problem());
    if (SSL_CTX_use_PrivateKey_file(context, tls->key, SSL_FILETYPE_PEM) != 1)
        return settings_error(edition->settings, tls->origin, error, "cannot use the key %s: %s",
                              tls->key, tls_problem());
    if (SSL_CTX_check_private_key(context) == 1)
        return true;
    ERR_clear_error();
    return settings_error(edition->settings, tls->origin, error,
                          "cannot use the key %s: it does not belong to the certificate", tls->key);
}

struct edition *edition_new(struct settings *settings, const struct rg_plugin *plugin,
                            struct rg_error *error)
{
    struct edition *edition = calloc(1, sizeof *edition);

    if (edition == NULL) {
        settings_free(settings);
        error_out_of_memory(error);
        return NULL;
    }
    edition->settings = settings;
    edition->references = 1;
    edition->plugin = plugin != NULL ? plugin : plugin_load(settings->plugin, error);
    if (edition->plugin != NULL && load_certificate(edition, error))
        return edition;
    edition_unref(edition);
    return NULL;
}

struct edition *edition_ref(struct edition *edition)
{
    edition->references++;
    return edition;
}

void edition_unref(struct edition *edition)
{
    if (edition == NULL || --edition->references > 0)
        return;
    SSL_CTX_free(edition->tls);
    settings_free(edition->settings);
    free(edition);
}
