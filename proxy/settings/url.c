#include "proxy/settings/url.h"

#include <ctype.h>
#include <openssl/crypto.h>

#include "proxy/settings/address.h"

struct url_parser {
    struct arena *arena;
    const char *problem; /* the first one */
};

static void complain(struct url_parser *parser, const char *problem)
{
    if (parser->problem == NULL)
        parser->problem = problem != NULL ? problem : "out of memory";
}

/* Takes the text before the first `mark`, and the mark, from `text`. Without one, takes it all and
 * leaves `text` absent. */
static struct rg_text take_until(struct rg_text *text, char mark)
{
    const char *found = text->len > 0 ? memchr(text->data, mark, text->len) : NULL;
    struct rg_text taken = *text;

    *text = (struct rg_text){ 0 };
    if (found != NULL) {
        size_t len = (size_t)(found - taken.data);
        *text = (struct rg_text){ found + 1, taken.len - len - 1 };
        taken.len = len;
    }
    return taken;
}

/* Never NULL. */
static const char *decode(struct url_parser *parser, struct rg_text text)
{
    char *decoded = arena_alloc(parser->arena, text.len + 1);
    size_t len = 0;

    if (decoded == NULL) {
        complain(parser, NULL);
        return "";
    }
    for (size_t i = 0; i < text.len; i++) {
        if (text.data[i] != '%') {
            decoded[len++] = text.data[i];
            continue;
        }

        int high = i + 2 < text.len ? OPENSSL_hexchar2int((unsigned char)text.data[i + 1]) : -1;
        int low = high >= 0 ? OPENSSL_hexchar2int((unsigned char)text.data[i + 2]) : -1;
        if (low < 0 || high + low == 0) {
            complain(parser, "a '%' must be followed by two hex digits; write '%' itself as %25");
            break;
        }
        decoded[len++] = (char)(high * 16 + low);
        i += 2;
    }
    return decoded;
}

static void parse_options(struct url_parser *parser, struct rg_text options,
                          struct datasource_settings *datasource, const char **host)
{
    while (options.len > 0) {
        struct rg_text value = take_until(&options, '&');
        struct rg_text name = take_until(&value, '=');

        if (text_equal(name, TEXT("tls")) && text_equal(value, TEXT("off")))
            datasource->tls = UPSTREAM_TLS_OFF;
        else if (text_equal(name, TEXT("tls")) && text_equal(value, TEXT("verify")))
            datasource->tls = UPSTREAM_TLS_VERIFY;
        else if (text_equal(name, TEXT("tls_ca")) && value.len > 0)
            datasource->tls_ca = decode(parser, value);
        else if (text_equal(name, TEXT("socket")) && decode(parser, value)[0] == '/')
            *host = decode(parser, value);
        else
            complain(parser, "after '?' it takes only tls=off, tls=verify, tls_ca=FILE and "
                             "socket=/PATH");
    }
}

static void parse_server(struct url_parser *parser, struct rg_text rest,
                         struct datasource_settings *datasource, const char **schema)
{
    /* The last one, so that a password may hold '@', '/' and '?' as they are. */
    const char *at = memrchr(rest.data, '@', rest.len);
    struct address *address = ARENA_NEW(parser->arena, struct address);

    if (at == NULL || address == NULL) {
        complain(parser, at == NULL ? "it needs a user, as in mysql://user:password@host" : NULL);
        return;
    }

    struct rg_text password = { rest.data, (size_t)(at - rest.data) };
    struct rg_text options = { at + 1, rest.len - password.len - 1 };
    struct rg_text database = take_until(&options, '?');
    const char *host = decode(parser, take_until(&database, '/'));

    datasource->user = decode(parser, take_until(&password, ':'));
    datasource->password = decode(parser, password);
    if (database.len > 0 && database.data[database.len - 1] == '/')
        database.len--;
    *schema = database.len > 0 ? decode(parser, database) : NULL;
    parse_options(parser, options, datasource, &host);
    if (datasource->user[0] == '\0' || host[0] == '\0')
        complain(parser, "it needs a user and a host, as in mysql://user:password@host");

    const char *problem = address_parse(address, host, MYSQL_STANDARD_PORT, parser->arena);
    if (problem != NULL)
        complain(parser, arena_printf(parser->arena, "its address %s", problem));
    datasource->hosts = address;
    datasource->host_count = 1;
}

static bool take_prefix(struct rg_text *text, struct rg_text prefix)
{
    if (!text_starts_with_ignoring_case(*text, prefix))
        return false;
    *text = (struct rg_text){ text->data + prefix.len, text->len - prefix.len };
    return true;
}

const char *url_parse(const char *url, struct datasource_settings *datasource, const char **schema,
                      struct arena *arena)
{
    struct url_parser parser = { .arena = arena };
    struct rg_text rest = text_of(url);

    /* An environment file saved on Windows leaves a carriage return. */
    while (rest.len > 0 && isspace((unsigned char)rest.data[rest.len - 1]))
        rest.len--;
    *schema = NULL;
    if (take_prefix(&rest, TEXT("mysql://")) || take_prefix(&rest, TEXT("mariadb://"))) {
        parse_server(&parser, rest, datasource, schema);
    } else if (take_prefix(&rest, TEXT("sqlite:"))) {
        bool encoded = take_prefix(&rest, TEXT("//"));
        datasource->sqlite = encoded ? decode(&parser, rest) : arena_string(arena, rest);
        if (rest.len == 0 || datasource->sqlite == NULL)
            complain(&parser, rest.len == 0 ? "it needs a file, as in sqlite:app.db" : NULL);
    } else {
        complain(&parser, "it must start with mysql://, mariadb:// or sqlite:");
    }
    return parser.problem;
}
