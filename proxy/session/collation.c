#include "proxy/session/collation.h"

#include <stdio.h>

#include "proxy/session/state.h"

/* What a handshake may name. These ids hold without a server to ask, and across flavours. */
static const struct {
    unsigned first;
    unsigned last;
    enum charset charset;
} known_ids[] = {
    { 0, 0, CHARSET_UTF8MB4 },     { 5, 5, CHARSET_LATIN1 },      { 8, 8, CHARSET_LATIN1 },
    { 11, 11, CHARSET_ASCII },     { 15, 15, CHARSET_LATIN1 },    { 31, 31, CHARSET_LATIN1 },
    { 33, 33, CHARSET_UTF8MB3 },   { 45, 46, CHARSET_UTF8MB4 },   { 47, 49, CHARSET_LATIN1 },
    { 63, 63, CHARSET_BINARY },    { 65, 65, CHARSET_ASCII },     { 76, 76, CHARSET_UTF8MB3 },
    { 83, 83, CHARSET_UTF8MB3 },   { 94, 94, CHARSET_LATIN1 },    { 192, 223, CHARSET_UTF8MB3 },
    { 224, 247, CHARSET_UTF8MB4 }, { 255, 323, CHARSET_UTF8MB4 },
};

static const char *const common_defaults[] = {
    [CHARSET_UTF8MB4] = "utf8mb4_general_ci",
    [CHARSET_UTF8MB3] = "utf8_general_ci",
    [CHARSET_LATIN1] = "latin1_swedish_ci",
    [CHARSET_ASCII] = "ascii_general_ci",
    [CHARSET_BINARY] = "binary",
};

/* SQLite compares bytes, whatever a driver asks for as it connects. */
static const char *const sqlite_defaults[] = {
    [CHARSET_UTF8MB4] = "utf8mb4_bin", [CHARSET_UTF8MB3] = "utf8_bin",
    [CHARSET_LATIN1] = "latin1_bin",   [CHARSET_ASCII] = "ascii_bin",
    [CHARSET_BINARY] = "binary",
};

static const struct rg_collation *server_collation(const struct grant *grant, unsigned id)
{
    const struct rg_catalog *catalog = grant_catalog(grant);

    for (size_t i = 0; id != 0 && i < catalog->collation_count; i++) {
        if (catalog->collations[i].id == id)
            return &catalog->collations[i];
    }
    return NULL;
}

static bool belongs_to(const struct rg_collation *collation, enum charset charset)
{
    enum charset own;

    return charset_by_name(text_of(collation->charset), &own) && own == charset;
}

bool collation_charset_by_id(const struct grant *grant, unsigned id, enum charset *charset)
{
    for (size_t i = 0; i < COUNT_OF(known_ids); i++) {
        if (id >= known_ids[i].first && id <= known_ids[i].last) {
            *charset = known_ids[i].charset;
            return true;
        }
    }
    const struct rg_collation *collation = server_collation(grant, id);
    return collation != NULL && charset_by_name(text_of(collation->charset), charset);
}

struct rg_collation collation_by_id(const struct grant *grant, unsigned id, enum charset charset)
{
    const struct rg_collation *collation = server_collation(grant, id);

    if (collation != NULL && belongs_to(collation, charset))
        return *collation;
    return collation_default(grant, charset);
}

struct rg_collation collation_default(const struct grant *grant, enum charset charset)
{
    const struct rg_catalog *catalog = grant_catalog(grant);

    for (size_t i = 0; i < catalog->collation_count; i++) {
        if (catalog->collations[i].is_default && belongs_to(&catalog->collations[i], charset))
            return catalog->collations[i];
    }
    const char *const *names = grant_flavor(grant) == RG_SQLITE ? sqlite_defaults : common_defaults;
    return (struct rg_collation){ .name = names[charset] };
}

/* With no server to ask, any name of the right form will do. */
static bool copy_plain_name(struct rg_text name, char found[MAX_COLLATION_NAME])
{
    for (size_t i = 0; i < name.len; i++) {
        char c = ascii_lower(name.data[i]);

        if (c != '_' && (c < 'a' || c > 'z') && (c < '0' || c > '9'))
            return false;
        found[i] = c;
    }
    found[name.len] = '\0';
    return true;
}

bool collation_find(const struct grant *grant, struct rg_text name, char found[MAX_COLLATION_NAME],
                    unsigned *id)
{
    const struct rg_catalog *catalog = grant_catalog(grant);
    enum charset charset;

    if (name.len >= MAX_COLLATION_NAME || !charset_by_name(collation_charset_name(name), &charset))
        return false;
    *id = 0;
    if (!grant_knows_server(grant))
        return copy_plain_name(name, found);

    /* The two parts are compared apart, since utf8 and utf8mb3 are one character set. */
    struct rg_text rest = collation_suffix(name);
    for (size_t i = 0; i < catalog->collation_count; i++) {
        const struct rg_collation *collation = &catalog->collations[i];

        if (text_equal_ignoring_case(collation_suffix(text_of(collation->name)), rest) &&
            belongs_to(collation, charset)) {
            *id = collation->id;
            return snprintf(found, MAX_COLLATION_NAME, "%s", collation->name) > 0;
        }
    }
    return false;
}
