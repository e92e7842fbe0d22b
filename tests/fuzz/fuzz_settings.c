/* Reads any bytes as a configuration. What is accepted must be whole, and a refusal must say why.
 */
#include <stdlib.h>

#include "common/utf8.h"
#include "proxy/settings/settings.h"
#include "tests/support/fuzz.h"

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void require_name(const char *name)
{
    require(name != NULL && name[0] != '\0' && utf8_is_valid(text_of(name)));
}

static void inspect_role(const struct rg_role *role)
{
    require_name(role->name);
    for (size_t i = 0; i < role->table_count; i++) {
        const struct rg_table_rule *rule = &role->tables[i];
        require_name(rule->schema);
        require_name(rule->table);
        for (size_t column = 0; column < rule->column_count; column++)
            require_name(rule->columns[column].name);
        for (size_t mask = 0; mask < rule->mask_count; mask++) {
            require_name(rule->masks[mask].column);
            require(rule->masks[mask].kind > RG_MASK_NONE &&
                    rule->masks[mask].kind <= RG_MASK_HASH);
        }
    }
    for (size_t i = 0; i < role->view_count; i++)
        require_name(role->views[i].sql);
}

/* An input must not make the target read some other file. */
static bool names_password_file(struct rg_text text)
{
    return memmem(text.data, text.len, "password_file", strlen("password_file")) != NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct rg_text text = { (const char *)data, size };
    struct rg_error error = { 0 };

    if (names_password_file(text))
        return 0;

    struct settings *settings = settings_parse_agent(text, "a", &error);
    if (settings == NULL) {
        require(error.code == RG_BAD_CONFIGURATION);
        require_name(error.message);
        /* The scanner names every mistake before libconfig can call it that. */
        require(strcmp(error.message, "syntax error") != 0);
        return 0;
    }
    require(settings->agent_count == 1 && settings->role_count > 0);
    require(settings->agents[0].limits.max_rows > 0 && settings->agents[0].limits.timeout_ms > 0);
    for (size_t i = 0; i < settings->role_count; i++)
        inspect_role(&settings->roles[i].role);
    settings_free(settings);
    return 0;
}
