/* login.h: from the greeting to a session, and again for COM_CHANGE_USER. */
#ifndef PROXY_MYSQL_FRONT_LOGIN_H
#define PROXY_MYSQL_FRONT_LOGIN_H

#include "proxy/mysql_front/auth.h"
#include "proxy/wire/codec.h"

struct client;

struct login {
    char scramble[SCRAMBLE_SIZE];
    bool offered_tls;
    uint32_t capabilities;
    unsigned collation_id;
    enum auth_plugin plugin;
    /* Until the verdict: the user's name, then the schema. */
    struct buffer names;
    size_t user_len;
    bool proven;
    struct verifier verifier; /* that was proven */
};

void login_greet(struct client *client);
/* Whether the client's next packet may be a request for TLS. */
bool login_awaits_tls_request(const struct client *client);
/* A packet in PHASE_GREETED or PHASE_SWITCHING. */
void login_take(struct client *client, struct rg_text payload);
void login_change_user(struct client *client, struct reader *arguments);
void login_timer_fired(struct client *client);
/* For a client with a session: whether its agent, role and secret are still in the settings. */
bool login_is_still_valid(const struct client *client);
void login_free(struct login *login);

#endif
