#include "proxy/mysql_front/handshake.h"

#include <stdlib.h>

#include "proxy/wire/row.h"

enum {
    HANDSHAKE_VERSION = 10,
    SCRAMBLE_HEAD_SIZE = 8,
    GREETING_FILLER_SIZE = 10,
    RESPONSE_FILLER_SIZE = 23,
    COLLATION_UTF8MB4_0900 = 255,

    REQUIRED_CAPABILITIES = CLIENT_PROTOCOL_41 | CLIENT_SECURE_CONNECTION,
    /* Without DEPRECATE_EOF and its like, there is one encoding of results for all clients. */
    CAPABILITIES = REQUIRED_CAPABILITIES | CLIENT_FOUND_ROWS | CLIENT_LONG_FLAG |
                   CLIENT_CONNECT_WITH_DB | CLIENT_IGNORE_SPACE | CLIENT_INTERACTIVE |
                   CLIENT_TRANSACTIONS | CLIENT_MULTI_STATEMENTS | CLIENT_MULTI_RESULTS |
                   CLIENT_PS_MULTI_RESULTS | CLIENT_PLUGIN_AUTH |
                   CLIENT_PLUGIN_AUTH_LENENC_CLIENT_DATA,
};

static bool is_mariadb(const char *version)
{
    return strstr(version, "MariaDB") != NULL;
}

static long major_of(const char *version)
{
    return strtol(version, NULL, 10);
}

static bool is_mysql_8(const char *version)
{
    return !is_mariadb(version) && major_of(version) >= 8;
}

enum auth_plugin handshake_default_plugin(const char *version)
{
    return is_mysql_8(version) ? AUTH_CACHING_SHA2 : AUTH_NATIVE;
}

static void write_string(struct buffer *out, struct rg_text text)
{
    buffer_append_text(out, text);
    buffer_append_byte(out, '\0');
}

void handshake_write_greeting(struct buffer *out, const struct greeting *greeting)
{
    static const char filler[GREETING_FILLER_SIZE];
    const char *version = greeting->version;
    bool mariadb = is_mariadb(version);
    uint32_t capabilities =
        CAPABILITIES | (mariadb ? 0 : CLIENT_MYSQL) | (greeting->offers_tls ? CLIENT_SSL : 0);

    write_uint(out, HANDSHAKE_VERSION, 1);
    /* As those servers do: it keeps MySQL's drivers from asking for MySQL 8's collations. */
    if (mariadb && major_of(version) < 11)
        buffer_append_string(out, "5.5.5-");
    write_string(out, text_of(version));
    write_uint(out, greeting->connection_id, 4);
    write_string(out, (struct rg_text){ greeting->scramble, SCRAMBLE_HEAD_SIZE });
    write_uint(out, capabilities, 2);
    write_uint(out, is_mysql_8(version) ? COLLATION_UTF8MB4_0900 : COLLATION_UTF8MB4, 1);
    write_uint(out, SERVER_STATUS_AUTOCOMMIT, 2);
    write_uint(out, capabilities >> 16, 2);
    write_uint(out, SCRAMBLE_SIZE + 1, 1);
    buffer_append(out, filler, sizeof filler);
    write_string(out, (struct rg_text){ greeting->scramble + SCRAMBLE_HEAD_SIZE,
                                        SCRAMBLE_SIZE - SCRAMBLE_HEAD_SIZE });
    write_string(out, text_of(auth_plugin_name(handshake_default_plugin(version))));
}

void handshake_write_switch(struct buffer *out, enum auth_plugin plugin, const char *scramble)
{
    write_uint(out, MARK_EOF, 1);
    write_string(out, text_of(auth_plugin_name(plugin)));
    write_string(out, (struct rg_text){ scramble, SCRAMBLE_SIZE });
}

bool handshake_is_tls_request(struct rg_text payload)
{
    struct reader reader = reader_of(payload);

    return payload.len == TLS_REQUEST_SIZE && (reader_uint(&reader, 4) & CLIENT_SSL) != 0;
}

/* Clients leave out the last fields of a packet, or only the last NUL. */
static struct rg_text read_trailing_string(struct reader *reader)
{
    bool terminated = memchr(reader->next, '\0', reader->left) != NULL;

    return terminated ? reader_string(reader) : reader_rest(reader);
}

static struct rg_text read_plugin(struct reader *reader, uint32_t capabilities)
{
    if ((capabilities & CLIENT_PLUGIN_AUTH) == 0)
        return text_of(auth_plugin_name(AUTH_NATIVE));
    return read_trailing_string(reader);
}

bool handshake_read_response(struct rg_text payload, struct login_request *request)
{
    struct reader reader = reader_of(payload);
    uint32_t capabilities = (uint32_t)reader_uint(&reader, 4) & CAPABILITIES;

    *request = (struct login_request){ .capabilities = capabilities, .schema = TEXT("") };
    reader_bytes(&reader, 4); /* the client's largest packet */
    request->collation_id = (unsigned)reader_uint(&reader, 1);
    reader_bytes(&reader, RESPONSE_FILLER_SIZE);
    request->user = reader_string(&reader);
    if ((capabilities & CLIENT_PLUGIN_AUTH_LENENC_CLIENT_DATA) != 0)
        request->proof = reader_text(&reader);
    else
        request->proof = reader_bytes(&reader, reader_uint(&reader, 1));
    if ((capabilities & CLIENT_CONNECT_WITH_DB) != 0)
        request->schema = read_trailing_string(&reader);
    request->plugin = read_plugin(&reader, capabilities);
    return !reader.failed && (capabilities & REQUIRED_CAPABILITIES) == REQUIRED_CAPABILITIES;
}

bool handshake_read_change_user(struct reader *arguments, struct login_request *request)
{
    request->user = reader_string(arguments);
    request->proof = reader_bytes(arguments, reader_uint(arguments, 1));
    request->schema = read_trailing_string(arguments);
    if (arguments->left > 0)
        request->collation_id = (unsigned)reader_uint(arguments, 2);
    request->plugin = read_plugin(arguments, request->capabilities);
    return !arguments->failed;
}
