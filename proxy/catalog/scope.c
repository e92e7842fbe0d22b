#include "proxy/catalog/scope.h"

static size_t word_length(const char *text)
{
    size_t len = 0;

    while (text_is_plain((struct rg_text){ text + len, 1 }) || text[len] == '$')
        len++;
    return len;
}

static struct rg_text fold(const char *word, size_t len, char folded[MAX_WORD_BYTES])
{
    for (size_t i = 0; i < len; i++)
        folded[i] = ascii_lower(word[i]);
    return (struct rg_text){ folded, len };
}

static bool add_word(struct scope *scope, const char *word, size_t len)
{
    char folded[MAX_WORD_BYTES];
    struct rg_text key = fold(word, len, folded);

    if (map_get(&scope->words, key) != NULL)
        return true;

    char *copy = arena_string(&scope->arena, key);
    return copy != NULL && map_put(&scope->words, text_of(copy), copy);
}

bool scope_add_words(struct scope *scope, const char *text)
{
    while (text != NULL && *text != '\0') {
        size_t len = word_length(text);
        if (len > 0 && len <= MAX_WORD_BYTES && !add_word(scope, text, len))
            return false;
        text += len > 0 ? len : 1;
    }
    return true;
}

bool scope_add_role(struct scope *scope, const struct rg_role *role)
{
    for (size_t i = 0; i < role->table_count; i++) {
        const struct rg_table_rule *rule = &role->tables[i];
        if (!scope_add_words(scope, rule->schema) || !scope_add_words(scope, rule->table) ||
            !scope_add_words(scope, rule->filter))
            return false;
    }
    for (size_t i = 0; i < role->view_count; i++) {
        const struct rg_view_rule *rule = &role->views[i];
        if (!scope_add_words(scope, rule->schema) || !scope_add_words(scope, rule->view) ||
            !scope_add_words(scope, rule->sql))
            return false;
    }
    return true;
}

bool scope_add_datasource(struct scope *scope, const struct settings *settings,
                          const struct datasource_settings *datasource)
{
    for (size_t i = 0; i < settings->role_count; i++) {
        if (settings->roles[i].datasource == datasource &&
            !scope_add_role(scope, &settings->roles[i].role))
            return false;
    }
    return true;
}

struct rg_text scope_word(const char *name, char folded[MAX_WORD_BYTES])
{
    size_t len = word_length(name);

    return name[len] == '\0' && len <= MAX_WORD_BYTES ? fold(name, len, folded) : text_of(NULL);
}

bool scope_has_name(const struct scope *scope, const char *name)
{
    char folded[MAX_WORD_BYTES];
    struct rg_text word = scope_word(name, folded);

    return word.data == NULL || map_get(&scope->words, word) != NULL;
}

bool scope_has_schema(const struct scope *scope, const char *schema)
{
    return scope->all_schemas || scope_has_name(scope, schema);
}

bool scope_has_table(const struct scope *scope, const char *schema, const char *table)
{
    return scope_has_schema(scope, schema) && (scope->all_tables || scope_has_name(scope, table));
}

void scope_free(struct scope *scope)
{
    map_free(&scope->words);
    arena_free(&scope->arena);
}
