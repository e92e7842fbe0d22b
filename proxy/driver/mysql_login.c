#include "proxy/driver/mysql_login.h"

#include <errmsg.h>
#include <errno.h>

#include "common/error.h"
#include "proxy/base/memory.h"

enum {
    LOGIN_BYTES = 256 << 10
};

/* The first can be read in any sql_mode; in one of MariaDB's, '' would be NULL. */
static const char *const session_statements[] = {
    "SET sql_mode = 0, autocommit = 1, lock_wait_timeout = 2, "
    "sql_select_limit = 18446744073709551615, NAMES utf8mb4",
    "SET SESSION TRANSACTION READ ONLY, ISOLATION LEVEL READ COMMITTED",
};

static bool uses_tls(const struct datasource_settings *datasource, const struct address *host)
{
    if (datasource->tls == UPSTREAM_TLS_DEFAULT)
        return !host->local || datasource->tls_ca != NULL;
    return datasource->tls == UPSTREAM_TLS_VERIFY;
}

static unsigned connect_timeout_s(const struct datasource_settings *datasource)
{
    return (unsigned)((datasource->connect_timeout_ms + 999) / 1000);
}

static bool set_options(MYSQL *mysql, const struct datasource_settings *datasource,
                        const struct address *host, unsigned reply_timeout_s)
{
    const unsigned timeout_s = connect_timeout_s(datasource);
    /* Left to itself, the library takes "localhost" to mean its default socket. */
    const unsigned protocol = host->path != NULL ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;
    const unsigned local_infile = 0;
    const my_bool tls = (my_bool)uses_tls(datasource, host);
    int failed = mysql_optionsv(mysql, MYSQL_OPT_PROTOCOL, &protocol);

    failed |= mysql_optionsv(mysql, MYSQL_OPT_CONNECT_TIMEOUT, &timeout_s);
    failed |= mysql_optionsv(mysql, MYSQL_OPT_WRITE_TIMEOUT, &timeout_s);
    failed |= mysql_optionsv(mysql, MYSQL_OPT_READ_TIMEOUT, &reply_timeout_s);
    failed |= mysql_optionsv(mysql, MYSQL_OPT_LOCAL_INFILE, &local_infile);
    failed |= mysql_optionsv(mysql, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    failed |= mysql_optionsv(mysql, MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", "readgate");
    /* Enforcing alone would fall back to plain text; verifying refuses before the login. */
    failed |= mysql_optionsv(mysql, MYSQL_OPT_SSL_ENFORCE, &tls);
    failed |= mysql_optionsv(mysql, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &tls);
    failed |= mysql_optionsv(mysql, MYSQL_OPT_SSL_CA, tls ? datasource->tls_ca : NULL);
    return failed == 0;
}

static bool open_session(MYSQL *mysql, const struct datasource_settings *datasource,
                         const struct address *host)
{
    if (mysql_real_connect(mysql, host->host, datasource->user, datasource->password, NULL,
                           host->port, host->path, 0) == NULL)
        return false;
    for (size_t i = 0; i < COUNT_OF(session_statements); i++) {
        if (mysql_query(mysql, session_statements[i]) != 0)
            return false;
    }
    return true;
}

enum rg_code upstream_failure(MYSQL *mysql)
{
    /* The library gives up on some results without a word. */
    bool starved =
        mysql_errno(mysql) == 0 ? errno == ENOMEM : mysql_errno(mysql) == CR_OUT_OF_MEMORY;

    return starved ? RG_OUT_OF_MEMORY : RG_UNAVAILABLE;
}

MYSQL *upstream_login_with_timeout(const struct datasource_settings *datasource,
                                   const struct address *host, unsigned reply_timeout_s,
                                   struct rg_error *error)
{
    /* The library crashes if some of a login's allocations fail, and blames the host for others. */
    MYSQL *mysql = memory_has_room(LOGIN_BYTES) ? mysql_init(NULL) : NULL;

    if (mysql == NULL || !set_options(mysql, datasource, host, reply_timeout_s)) {
        mysql_close(mysql);
        error_out_of_memory(error);
        return NULL;
    }
    if (open_session(mysql, datasource, host))
        return mysql;

    error_set(error, upstream_failure(mysql), "%s: %s", host->text, mysql_error(mysql));
    if (mysql_errno(mysql) == CR_SSL_CONNECTION_ERROR)
        error_set_hint(error, "name the server's certificate authority with tls_ca, or allow plain "
                              "text with tls = \"off\" (in a URL: ?tls_ca=FILE or ?tls=off)");
    mysql_close(mysql);
    return NULL;
}

MYSQL *upstream_login(const struct datasource_settings *datasource, const struct address *host,
                      struct rg_error *error)
{
    return upstream_login_with_timeout(datasource, host, connect_timeout_s(datasource), error);
}
