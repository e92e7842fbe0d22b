#include "proxy/mcp/tool.h"

#include <inttypes.h>

#include "proxy/result/json.h"

/* Some hosts refuse a list of types, or a choice at the top, so the schemas have neither. */
static const char other_properties[] =
    "\"action\":{\"type\":\"string\",\"enum\":[\"query\",\"schema\"]},"
    "\"sql\":{\"type\":\"string\",\"description\":\"query: one SELECT statement\"},"
    "\"params\":{\"type\":\"array\",\"description\":\"query: a value for each ? in sql\","
    "\"items\":{\"anyOf\":[{\"type\":\"string\"},{\"type\":\"number\"},{\"type\":\"boolean\"},"
    "{\"type\":\"null\"},{\"type\":\"object\",\"properties\":{\"base64\":{\"type\":\"string\"}},"
    "\"required\":[\"base64\"]}]}},"
    "\"limit\":{\"type\":\"integer\",\"minimum\":1,\"description\":\"lowers the row cap\"},"
    "\"table\":{\"type\":\"string\",\"description\":\"schema: the table to describe\"},"
    "\"search\":{\"type\":\"string\",\"description\":\"schema: text to find in the names and "
    "comments of tables and columns\"},"
    "\"run_id\":{\"type\":\"string\",\"description\":\"names the task in the audit record\"},"
    "\"tool_call_id\":{\"type\":\"string\",\"description\":\"names this call in the audit "
    "record\"}";

/* Cells get no schema of their own: clients would check each one, and all are allowed. */
static const char output_schema[] =
    "{\"type\":\"object\",\"properties\":{"
    "\"evidence_status\":{\"type\":\"string\","
    "\"enum\":[\"EVIDENCE\",\"PARTIAL_EVIDENCE\",\"NO_EVIDENCE\",\"ERROR\"]},"
    "\"columns\":{\"type\":\"array\",\"items\":{\"type\":\"string\"}},"
    "\"rows\":{\"type\":\"array\",\"items\":{\"type\":\"array\"}},"
    "\"row_count\":{\"type\":\"integer\"},"
    "\"truncated\":{\"type\":\"boolean\"},"
    "\"warning\":{\"type\":\"string\"},"
    "\"column_types\":{\"type\":\"array\",\"items\":{\"type\":\"string\"}},"
    "\"masked\":{\"type\":\"array\",\"items\":{\"type\":\"string\"}},"
    "\"datasource\":{\"type\":\"string\"},"
    "\"dialect\":{\"type\":\"string\"},"
    "\"note\":{\"type\":\"string\"},"
    "\"tables\":{\"type\":\"array\",\"items\":{\"type\":\"object\"}},"
    "\"invocation_id\":{\"type\":\"string\"},"
    "\"error\":{\"type\":\"object\",\"properties\":{\"code\":{\"type\":\"string\"},"
    "\"message\":{\"type\":\"string\"},\"position\":{\"type\":\"integer\"},"
    "\"hint\":{\"type\":\"string\"}},\"required\":[\"code\",\"message\"]}},"
    "\"required\":[\"evidence_status\"]}";

static const char annotations[] =
    "{\"title\":\"Read-only SQL\",\"readOnlyHint\":true,\"destructiveHint\":false,"
    "\"idempotentHint\":true,\"openWorldHint\":false}";

void append_dialect(struct buffer *out, const struct access_datasource *datasource)
{
    static const char *const names[] = {
        [RG_MARIADB] = "MariaDB",
        [RG_MYSQL] = "MySQL",
        [RG_SQLITE] = "SQLite",
    };
    const struct rg_catalog *catalog = datasource->catalog;

    if (datasource->ready)
        buffer_printf(out, "%s %u.%u", names[catalog->flavor], catalog->version / 10000,
                      catalog->version / 100 % 100);
    else
        buffer_append_string(out, datasource->settings->sqlite != NULL ? "SQLite" : "MySQL");
}

static void describe_role(struct buffer *out, const struct access_role *role, bool is_default)
{
    buffer_printf(out, "%s (", role->datasource->settings->id);
    append_dialect(out, role->datasource);
    if (is_default)
        buffer_append_string(out, ", the default");
    if (role->settings->role.profile == RG_PROFILE_STRICT)
        buffer_append_string(out, "; no *, subqueries, WITH, UNION, windows or schema action");
    buffer_append_byte(out, ')');
}

static void describe(struct buffer *out, const struct access_agent *agent)
{
    const struct limits *limits = &agent->settings->limits;

    buffer_append_string(out, "Read-only SQL. action \"schema\" lists, searches and describes the "
                              "tables that you may read; start there. action \"query\" runs one "
                              "SELECT. Datasources: ");
    for (size_t i = 0; i < agent->role_count; i++) {
        buffer_append_string(out, i > 0 ? ", " : "");
        describe_role(out, agent->roles[i], i == 0 && agent->role_count > 1);
    }
    buffer_printf(out,
                  ". Caps: %" PRIu64 " rows, %" PRIu64 " bytes a value, %" PRIu64
                  " bytes a result, %" PRIu64 " ms. ",
                  limits->max_rows, limits->max_cell_bytes, limits->max_result_bytes,
                  limits->timeout_ms);
    buffer_append_string(out, "If \"truncated\" is true the result is incomplete, so count and sum "
                              "in SQL. Columns in \"masked\" do not hold their real values. "
                              "Decimals and big integers are strings; binary is base64.");
}

static void append_input_schema(struct buffer *out, const struct access_agent *agent)
{
    buffer_printf(out, "{\"type\":\"object\",\"properties\":{%s,", other_properties);
    buffer_append_string(out, "\"datasource\":{\"type\":\"string\",\"enum\":[");
    for (size_t i = 0; i < agent->role_count; i++) {
        json_separate(out);
        json_append_string(out, text_of(agent->roles[i]->datasource->settings->id));
    }
    buffer_append_string(out, "]}},\"additionalProperties\":false}");
}

void tool_append_definition(struct buffer *out, const struct access_agent *agent)
{
    struct buffer description = { 0 };

    describe(&description, agent);
    buffer_append_string(out, "{\"name\":\"execute\",\"title\":\"Read-only SQL\",\"description\":");
    json_append_string(out, buffer_text(&description));
    buffer_append_string(out, ",\"inputSchema\":");
    append_input_schema(out, agent);
    buffer_printf(out, ",\"outputSchema\":%s,\"annotations\":%s}", output_schema, annotations);
    out->failed |= description.failed;
    buffer_free(&description);
}
