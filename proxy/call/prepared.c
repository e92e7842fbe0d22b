#include "proxy/call/prepared.h"

#include <stdlib.h>

struct prepared *prepared_new(const struct rg_plugin *plugin, const struct session *session,
                              struct rg_text sql)
{
    struct rg_text schema = text_of(session->schema);
    struct prepared *prepared = calloc(1, sizeof *prepared + sql.len + schema.len + 1);

    if (prepared == NULL)
        return NULL;
    prepared->references = 1;
    prepared->plugin = plugin;
    prepared->modes = session->modes;
    prepared->sql = (struct rg_text){ prepared->texts, sql.len };
    if (sql.len > 0)
        memcpy(prepared->texts, sql.data, sql.len);
    if (schema.data != NULL)
        prepared->schema = memcpy(prepared->texts + sql.len, schema.data, schema.len);
    prepared->workspace = plugin->workspace_new();
    if (prepared->workspace == NULL) {
        free(prepared);
        return NULL;
    }
    return prepared;
}

struct prepared *prepared_ref(struct prepared *prepared)
{
    if (prepared != NULL)
        prepared->references++;
    return prepared;
}

void prepared_free(struct prepared *prepared)
{
    if (prepared == NULL || --prepared->references > 0)
        return;
    prepared->plugin->workspace_free(prepared->workspace);
    free(prepared);
}

size_t prepared_placeholder_count(const struct prepared *prepared)
{
    return prepared->placeholder_count;
}

size_t prepared_size(const struct prepared *prepared)
{
    return sizeof *prepared + prepared->sql.len +
           prepared->plugin->workspace_size(prepared->workspace);
}
