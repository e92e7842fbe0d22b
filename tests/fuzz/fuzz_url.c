/* Reads any text as READGATE_URL. What is accepted must name one file, or one host and a user. */
#include <stdlib.h>

#include "proxy/settings/url.h"
#include "tests/support/fuzz.h"

static bool is_whole(const struct datasource_settings *datasource)
{
    if (datasource->sqlite != NULL)
        return datasource->sqlite[0] != '\0' && datasource->host_count == 0;

    const struct address *host = datasource->hosts;
    return datasource->host_count == 1 && datasource->user[0] != '\0' &&
           datasource->password != NULL &&
           (host->path != NULL ? host->path[0] == '/' : host->host[0] != '\0' && host->port > 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = { 0 };
    struct datasource_settings datasource = { 0 };
    const char *url = arena_string(&arena, (struct rg_text){ (const char *)data, size });
    const char *schema = NULL;

    if (url != NULL && url_parse(url, &datasource, &schema, &arena) == NULL &&
        !is_whole(&datasource))
        abort();
    arena_free(&arena);
    return 0;
}
