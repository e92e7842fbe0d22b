/* handshake.h: the packets of a login. */
#ifndef PROXY_MYSQL_FRONT_HANDSHAKE_H
#define PROXY_MYSQL_FRONT_HANDSHAKE_H

#include "proxy/mysql_front/auth.h"
#include "proxy/wire/codec.h"

enum {
    TLS_REQUEST_SIZE = 32 /* of its payload; every other answer to a greeting is longer */
};

struct greeting {
    const char *version; /* as VERSION() gives it */
    uint32_t connection_id;
    const char *scramble;
    bool offers_tls;
};

/* Borrows the payload. */
struct login_request {
    uint32_t capabilities; /* that both sides have */
    unsigned collation_id;
    struct rg_text user;
    struct rg_text proof;
    struct rg_text schema; /* empty if there is none */
    struct rg_text plugin;
};

/* The plugin that the clients of this server are sure to have. */
enum auth_plugin handshake_default_plugin(const char *version);

/* These append a payload. */
void handshake_write_greeting(struct buffer *out, const struct greeting *greeting);
void handshake_write_switch(struct buffer *out, enum auth_plugin plugin, const char *scramble);

bool handshake_is_tls_request(struct rg_text payload);
/* False if it is malformed, or of a protocol before 4.1. */
MUST_CHECK bool handshake_read_response(struct rg_text payload, struct login_request *request);
/* Reads COM_CHANGE_USER. Set `capabilities` and `collation_id` to the connection's first. */
MUST_CHECK bool handshake_read_change_user(struct reader *arguments, struct login_request *request);

#endif
