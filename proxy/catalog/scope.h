/* scope.h: which tables a catalog must hold, so that a small policy on a large server stays cheap.
 * It errs towards more: it knows the words of filters and views, and not what they mean. */
#ifndef PROXY_CATALOG_SCOPE_H
#define PROXY_CATALOG_SCOPE_H

#include "common/map.h"
#include "proxy/settings/settings.h"

enum {
    MAX_WORD_BYTES = 64
};

/* A zeroed scope is empty. */
struct scope {
    struct map words; /* in lower case */
    struct arena arena;
    bool all_schemas;
    bool all_tables; /* of the schemas that it has */
};

/* These copy what they keep. False if out of memory. */
MUST_CHECK bool scope_add_words(struct scope *scope, const char *text);
MUST_CHECK bool scope_add_role(struct scope *scope, const struct rg_role *role);
MUST_CHECK bool scope_add_datasource(struct scope *scope, const struct settings *settings,
                                     const struct datasource_settings *datasource);

/* `name` in lower case, or absent if it is not one plain word. Such a name could be quoted or
 * folded in ways that we do not follow, so every scope has it. */
struct rg_text scope_word(const char *name, char folded[MAX_WORD_BYTES]);
bool scope_has_name(const struct scope *scope, const char *name);
bool scope_has_schema(const struct scope *scope, const char *schema);
bool scope_has_table(const struct scope *scope, const char *schema, const char *table);
void scope_free(struct scope *scope);

#endif
