#include "proxy/mysql_front/login.h"

#include <mysqld_error.h>
#include <openssl/err.h>

#include "common/error.h"
#include "common/utf8.h"
#include "proxy/base/clock.h"
#include "proxy/mysql_front/bounds.h"
#include "proxy/mysql_front/commands.h"
#include "proxy/mysql_front/handshake.h"
#include "proxy/mysql_front/reply.h"
#include "proxy/net/throttle.h"
#include "proxy/settings/secret.h"

enum {
    MAX_SHOWN_NAME_BYTES = 128,
    ER_SECURE_TRANSPORT = 3159,
};

static const char front_name[] = "mysql";

/* `agent` or `agent+datasource`. */
struct user_name {
    struct rg_text agent;
    struct rg_text datasource; /* absent if it names none */
};

static const struct access *access_of(const struct client *client)
{
    return client->shard->worker->access;
}

static struct user_name user_name_of(const struct login *login)
{
    const char *user = buffer_text(&login->names).data;
    const char *plus = memchr(user, '+', login->user_len);

    if (plus == NULL)
        return (struct user_name){ .agent = { user, login->user_len } };

    size_t agent_len = (size_t)(plus - user);
    return (struct user_name){ { user, agent_len }, { plus + 1, login->user_len - agent_len - 1 } };
}

static struct rg_text shown(struct rg_text name)
{
    return utf8_cut(name, MAX_SHOWN_NAME_BYTES);
}

void login_greet(struct client *client)
{
    const struct access *access = access_of(client);
    const struct greeting greeting = {
        .version = session_greeting_version(access),
        .connection_id = client->id,
        .scramble = client->login.scramble,
        .offers_tls = access->tls != NULL,
    };

    if (!auth_new_scramble(client->login.scramble)) {
        client->phase = PHASE_BROKEN;
        return;
    }
    client->login.offered_tls = greeting.offers_tls;
    client->login.plugin = handshake_default_plugin(greeting.version);

    struct buffer *out = client_output(client);
    size_t begun = packet_begin(out);
    handshake_write_greeting(out, &greeting);
    packet_end(out, begun, &client->sequence);
    client_set_timer(client, LOGIN_TIMEOUT_S * SECOND);
}

bool login_awaits_tls_request(const struct client *client)
{
    return client->phase == PHASE_GREETED && client->login.offered_tls &&
           client->stream.tls == NULL;
}

static void start_tls(struct client *client)
{
    SSL_CTX *context = access_of(client)->tls;
    SSL *tls = context != NULL ? SSL_new(context) : NULL;

    if (tls == NULL || SSL_set_fd(tls, client->stream.fd) != 1) {
        SSL_free(tls);
        ERR_clear_error();
        client->phase = PHASE_BROKEN;
        return;
    }
    SSL_set_mode(tls, SSL_MODE_RELEASE_BUFFERS);
    /* The first read carries out the handshake. */
    SSL_set_accept_state(tls);
    stream_use_tls(&client->stream, tls);
}

static void record_failure(struct client *client, const struct rg_error *error)
{
    call_record_failed_login(client->shard->worker, front_name, client->peer.text,
                             shown(user_name_of(&client->login).agent), error);
}

static void turn_away(struct client *client, const struct rg_error *error)
{
    record_failure(client, error);
    client_fail(client, error);
}

static bool deny(const struct client *client, struct rg_error *error)
{
    struct rg_text agent = shown(user_name_of(&client->login).agent);

    return error_set(error, RG_ACCESS_DENIED, "Access denied for user '%.*s'", TEXT_ARGS(agent));
}

static bool has_verifier(const struct access_agent *agent, const struct verifier *verifier)
{
    return agent != NULL && agent_has_verifier(agent->settings, verifier);
}

bool login_is_still_valid(const struct client *client)
{
    const struct session *session = client->session;
    const struct access_agent *agent =
        access_find_agent(access_of(client), text_of(session->agent));

    return has_verifier(agent, &client->login.verifier) &&
           access_find_role(agent, text_of(session->datasource)) != NULL;
}

static bool open_session(struct client *client, struct rg_error *error)
{
    const struct login *login = &client->login;
    struct user_name user = user_name_of(login);
    struct grant grant = { .access = access_of(client) };

    /* The settings may have changed while the verdict was held. */
    grant.agent = access_find_agent(grant.access, user.agent);
    if (!has_verifier(grant.agent, &login->verifier))
        return deny(client, error);
    grant.role = access_find_role(grant.agent, user.datasource);
    if (grant.role == NULL) {
        error_set(error, RG_ACCESS_DENIED, "agent '%.*s' has no role on a datasource '%.*s'",
                  TEXT_ARGS(user.agent), TEXT_ARGS(shown(user.datasource)));
        error_set_number(error, ER_DBACCESS_DENIED_ERROR, "42000");
        return false;
    }

    if (!client_assign(client, grant.agent))
        return error_out_of_memory(error);

    bool ignores_space = (login->capabilities & CLIENT_IGNORE_SPACE) != 0;
    const SSL *tls = client->stream.tls;
    const struct session_origin origin = {
        .front = front_name,
        .client = client->peer.text,
        .connection_id = client->id,
        .collation_id = login->collation_id,
        .modes = RG_MODE_MYSQL_STRINGS | (ignores_space ? RG_MODE_IGNORE_SPACE : 0),
        .tls_version = tls != NULL ? SSL_get_version(tls) : NULL,
        .tls_cipher = tls != NULL ? SSL_get_cipher_name(tls) : NULL,
    };
    client->session = session_new(&grant, &origin, error);
    if (client->session == NULL)
        return false;
    client->agent_slot = grant.agent->slot;
    return true;
}

/* The schema goes through the call path, which waits for a database that has just come up. */
static void welcome(struct client *client)
{
    struct login *login = &client->login;
    struct rg_text names = buffer_text(&login->names);
    struct rg_text schema = { names.data + login->user_len, names.len - login->user_len };

    client->phase = PHASE_READY;
    if (login->plugin == AUTH_CACHING_SHA2)
        packet_write(client_output(client), TEXT("\001\003"), &client->sequence); /* "proven" */
    if (schema.len == 0) {
        reply_ok(client, 0);
        return;
    }

    struct rg_text sql = sql_around_name(client, "USE ", schema, "");
    if (sql.data == NULL)
        client->phase = PHASE_BROKEN;
    else
        results_finish_login(client, sql);
}

static void give_verdict(struct client *client)
{
    struct rg_error error;

    event_del(&client->timer);
    if (!client->login.proven) {
        deny(client, &error);
        client_fail(client, &error);
    } else if (open_session(client, &error)) {
        welcome(client);
    } else {
        turn_away(client, &error);
    }
    shard_take_back(client->shard, &client->login.names);
}

static void check_proof(struct client *client, struct rg_text proof)
{
    struct login *login = &client->login;
    struct rg_text name = user_name_of(login).agent;
    const struct access_agent *agent = access_find_agent(access_of(client), name);
    const struct verifier *verifier =
        auth_check(agent != NULL ? agent->settings : NULL, login->plugin, login->scramble, proof);
    struct rg_error error;

    login->proven = verifier != NULL;
    int64_t delay = throttle_login(client->shard->worker->services->throttle, &client->peer, name,
                                   login->proven, clock_steady(), &error);
    if (delay == THROTTLE_REFUSED) {
        client_fail(client, &error);
        return;
    }
    if (verifier != NULL) {
        login->verifier = *verifier;
    } else {
        /* Now, since a guesser need not wait for the verdict. */
        deny(client, &error);
        record_failure(client, &error);
    }
    if (delay == 0) {
        give_verdict(client);
        return;
    }
    client->phase = PHASE_HELD;
    client_set_timer(client, delay);
}

static void ask_again(struct client *client)
{
    struct login *login = &client->login;

    if (!auth_new_scramble(login->scramble)) {
        client->phase = PHASE_BROKEN;
        return;
    }
    client->phase = PHASE_SWITCHING;

    struct buffer *out = client_output(client);
    size_t begun = packet_begin(out);
    handshake_write_switch(out, login->plugin, login->scramble);
    packet_end(out, begun, &client->sequence);
}

/* `trust_scramble` says whether the client can be expected to have used our last one. */
static void begin(struct client *client, const struct login_request *request, bool trust_scramble)
{
    struct login *login = &client->login;
    struct rg_error error;

    login->capabilities = request->capabilities;
    login->collation_id = request->collation_id;
    login->user_len = request->user.len;
    shard_lend(client->shard, &login->names);
    buffer_append_text(&login->names, request->user);
    buffer_append_text(&login->names, request->schema);
    if (login->names.failed) {
        client->phase = PHASE_BROKEN;
        return;
    }
    if (client->requires_tls && client->stream.tls == NULL) {
        error_set(&error, RG_ACCESS_DENIED, "this address takes only connections that use TLS");
        error_set_number(&error, ER_SECURE_TRANSPORT, "HY000");
        turn_away(client, &error);
        return;
    }

    /* A client whose plugin is not the greeting's sends no proof, and waits to be asked. */
    bool usable = auth_plugin_by_name(request->plugin, &login->plugin) && request->proof.len > 0 &&
                  trust_scramble;
    if (usable || (login->capabilities & CLIENT_PLUGIN_AUTH) == 0)
        check_proof(client, request->proof);
    else
        ask_again(client);
}

void login_take(struct client *client, struct rg_text payload)
{
    struct login_request request;

    if (client->phase == PHASE_SWITCHING) {
        check_proof(client, payload);
    } else if (login_awaits_tls_request(client) && handshake_is_tls_request(payload)) {
        start_tls(client);
    } else if (handshake_read_response(payload, &request)) {
        client->allow_multiple = (request.capabilities & CLIENT_MULTI_STATEMENTS) != 0;
        begin(client, &request, true);
    } else {
        client_fail_malformed(client);
    }
}

void login_change_user(struct client *client, struct reader *arguments)
{
    struct login_request request = {
        .capabilities = client->login.capabilities,
        .collation_id = client->login.collation_id,
    };

    if (arguments->left > MAX_LOGIN_PACKET_BYTES ||
        !handshake_read_change_user(arguments, &request)) {
        client_fail_malformed(client);
        return;
    }
    statements_clear(&client->statements);
    session_free(client->session);
    client->session = NULL;
    client->agent_slot = NO_AGENT;
    begin(client, &request, false);
    if (client->phase == PHASE_SWITCHING)
        client_set_timer(client, LOGIN_TIMEOUT_S * SECOND);
}

void login_timer_fired(struct client *client)
{
    if (client->phase == PHASE_HELD)
        give_verdict(client);
    else
        client->phase = PHASE_BROKEN;
}

void login_free(struct login *login)
{
    buffer_free(&login->names);
}
