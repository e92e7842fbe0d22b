/* Reads any bytes as an MCP message and as the tool's arguments. Whatever is made of them must be
 * JSON that our own strict reader takes, and must give back the text that went in. */
#include <stdlib.h>

#include "proxy/http/site.h"
#include "proxy/mcp/arguments.h"
#include "proxy/mcp/schema.h"
#include "proxy/result/json.h"
#include "tests/support/fuzz.h"

static void require(bool condition)
{
    if (!condition)
        abort();
}

static cJSON *parse_own(const struct buffer *json)
{
    const char *problem = NULL;
    cJSON *root = json_parse(buffer_text(json), &problem);

    require(problem == NULL && memchr(json->data, '\n', json->len) == NULL);
    return root;
}

static void check_fault(const struct mcp_message *message, const struct rpc_fault *fault)
{
    struct buffer reply = { 0 };

    reply_fault(&reply, buffer_text(&message->id), fault);
    cJSON_Delete(parse_own(&reply));
    buffer_free(&reply);
}

/* As a result's text is sent: a string within a string. */
static void check_round_trip(struct rg_text text, struct arena *arena)
{
    struct buffer once = { 0 };
    struct buffer twice = { 0 };

    json_append_string(&once, text);
    buffer_append_byte(&twice, '"');
    json_append_requoted(&twice, buffer_text(&once));
    buffer_append_byte(&twice, '"');
    require(twice.len == json_requoted_size(buffer_text(&once)) + 2);

    cJSON *inner = parse_own(&once);
    cJSON *outer = parse_own(&twice);
    require(text_equal(json_text(inner, arena), text));
    require(text_equal(json_text(outer, arena), buffer_text(&once)));
    cJSON_Delete(inner);
    cJSON_Delete(outer);
    buffer_free(&once);
    buffer_free(&twice);
}

static void check_schema(const struct tool_arguments *arguments)
{
    static const struct rg_column columns[] = { { .name = "id", .column_type = "int" } };
    static const struct rg_table tables[] = {
        { .schema = "shop", .name = "orders", .columns = columns, .column_count = 1 },
        { .schema = "shop", .name = "a.\"b", .comment = "\n", .is_view = true },
    };
    static const struct rg_catalog catalog = { .tables = tables, .table_count = COUNT_OF(tables) };
    static const struct datasource_settings settings = { .id = "shop" };
    static const struct access_datasource datasource = { .settings = &settings };
    const struct access_role role = { .datasource = &datasource, .visible = &catalog };
    const size_t room = 1200;
    struct document document = { .sent_twice = true };
    const struct schema_request request = { arguments->table, arguments->search, arguments->limit };
    struct lookup listing = { 0 };
    struct rg_error error;

    bool failed = !schema_list(&document, &role, &request, room, &listing, &error);
    document_end(&document, NULL,
                 &(struct call_outcome){ .error = failed ? &error : NULL,
                                         .truncation = listing.truncation });
    require(failed || document_size_from(&document, 0) <= room);
    cJSON_Delete(parse_own(&document.json));
    document_free(&document);
}

static void check_arguments(const struct tool_arguments *arguments, struct arena *arena)
{
    static const struct address address = { .host = "gateway.test" };
    static const struct settings settings = { .http = &address };
    struct buffer spelt = { 0 };

    check_round_trip(arguments->sql.data != NULL ? arguments->sql : TEXT(""), arena);
    for (size_t i = 0; i < arguments->parameter_count; i++) {
        if (arguments->parameters[i].value.data != NULL)
            append_value_as_text(&spelt, &arguments->parameters[i], NULL);
    }
    buffer_free(&spelt);
    if (arguments->action == ACTION_SCHEMA)
        check_schema(arguments);
    /* Two of the texts stand in for the Host and Origin headers. */
    site_admits(&settings, NULL, arguments->run_id.data, arguments->tool_call_id.data, arena);
}

static void check_message(struct mcp_message *message, bool is_sound, struct rpc_fault *fault)
{
    struct tool_arguments arguments;
    struct buffer cancelled = { 0 };

    if (is_sound && arguments_read(&arguments, message, fault))
        check_arguments(&arguments, &message->arena);
    else
        check_fault(message, fault);
    if (message_cancels(message, &cancelled))
        cJSON_Delete(parse_own(&cancelled));
    buffer_free(&cancelled);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct rg_text text = { (const char *)data, size };
    struct mcp_message message;
    struct rpc_fault fault;

    check_message(&message, message_read(&message, text, &fault), &fault);
    for (const cJSON *item = message.batch; item != NULL; item = item->next) {
        struct mcp_message member;

        check_message(&member, message_read_member(&member, item, &fault), &fault);
        message_free(&member);
    }
    message_free(&message);
    return 0;
}
