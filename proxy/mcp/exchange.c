#include "proxy/mcp/exchange.h"

#include "proxy/mcp/arguments.h"
#include "proxy/mcp/tool.h"
#include "proxy/result/json.h"
#include "proxy/session/visit.h"

#define CAPABILITIES "\"capabilities\":{\"tools\":{}}"
/* Private, since the tool's description is the agent's own; brief, since a reload changes it. */
#define CACHING "\"ttlMs\":60000,\"cacheScope\":\"private\""

/* A tool's result holds its document twice: models read the text, and programs the object. */
static const char before_text[] = "\"content\":[{\"type\":\"text\",\"text\":\"";
static const char before_object[] = "\"}],\"structuredContent\":";
static const char when_failed[] = ",\"isError\":true";
static const char when_succeeded[] = ",\"isError\":false";

struct request {
    struct exchange *exchange;
    const struct mcp_client *client;
    struct mcp_message *message;
    struct rpc_fault fault;
};

static void answer_with_fault(struct exchange *exchange, const struct rpc_fault *fault)
{
    buffer_clear(&exchange->reply);
    reply_fault(&exchange->reply, buffer_text(&exchange->id), fault);
    exchange->fault = fault->code;
    exchange->answered(exchange);
}

static bool answer(struct exchange *exchange)
{
    reply_end(&exchange->reply);
    exchange->answered(exchange);
    return true;
}

/* With a byte for the line break of stdio. */
static size_t envelope_size(const struct exchange *exchange)
{
    return exchange->reply.len + strlen(before_text) + strlen(before_object) +
           strlen(when_succeeded) + strlen("}}\n");
}

static void end_call(struct caller *caller, const struct call_outcome *outcome)
{
    struct exchange *exchange = CONTAINER_OF(caller, struct exchange, caller);
    struct buffer *reply = &exchange->reply;

    document_end(&exchange->document, exchange->worker->services->audit, outcome);
    struct rg_text json = buffer_text(&exchange->document.json);
    reply->failed |= exchange->document.json.failed;
    buffer_append_string(reply, before_text);
    json_append_requoted(reply, json);
    buffer_append_string(reply, before_object);
    buffer_append_text(reply, json);
    buffer_append_string(reply, outcome->error != NULL ? when_failed : when_succeeded);
    answer(exchange);
}

static size_t take_columns(struct caller *caller, const struct row_layout *layout)
{
    struct exchange *exchange = CONTAINER_OF(caller, struct exchange, caller);

    return envelope_size(exchange) + document_begin(&exchange->document, layout);
}

static size_t take_row(struct caller *caller, const struct row *row, size_t room)
{
    return document_add_row(&CONTAINER_OF(caller, struct exchange, caller)->document, row, room);
}

static void undo_row(struct caller *caller)
{
    document_undo_row(&CONTAINER_OF(caller, struct exchange, caller)->document);
}

static bool look_up_schema(struct caller *caller, const struct grant *grant, struct lookup *lookup,
                           struct rg_error *error)
{
    struct exchange *exchange = CONTAINER_OF(caller, struct exchange, caller);
    size_t cap = grant->agent->settings->limits.max_result_bytes;
    size_t envelope = envelope_size(exchange);

    if (!schema_list(&exchange->document, grant->role, &exchange->schema_request,
                     cap > envelope ? cap - envelope : 0, lookup, error))
        return false;
    lookup->bytes = envelope + document_size_from(&exchange->document, 0);
    return true;
}

/* The call may wait for the catalog, and so outlast the message. */
static bool keep_schema_request(struct exchange *exchange, const struct tool_arguments *arguments,
                                struct call_request *call)
{
    struct schema_request *kept = &exchange->schema_request;

    *kept = (struct schema_request){ arena_text(&exchange->arena, arguments->table),
                                     arena_text(&exchange->arena, arguments->search),
                                     arguments->limit };
    call->is_lookup = true;
    call->sql = schema_describe_request(kept, &exchange->arena);
    return !exchange->arena.failed;
}

static bool call_tool(struct request *request)
{
    static const struct caller_ops ops = {
        .columns = take_columns,
        .row = take_row,
        .row_undo = undo_row,
        .end = end_call,
        .look_up = look_up_schema,
    };
    struct exchange *exchange = request->exchange;
    struct grant grant = { .access = exchange->worker->access, .agent = request->client->agent };
    struct tool_arguments arguments;
    struct rg_error error;

    if (!arguments_read(&arguments, request->message, &request->fault))
        return false;
    if (!visit_choose_role(&grant, arguments.datasource, &error))
        return fault_set(&request->fault, RPC_INVALID_PARAMS, "%s", error.message);
    exchange->session = visit_open(&grant, &request->client->origin, &error);
    if (exchange->session == NULL)
        return fault_set(&request->fault, RPC_INTERNAL_ERROR, "%s", error.message);

    struct call_request call = {
        .sql = arguments.sql,
        .parameters = arguments.parameters,
        .parameter_count = arguments.parameter_count,
        .format = arguments.parameter_count > 0 ? ROW_BINARY : ROW_TEXT,
        .max_rows = arguments.limit,
        .run_id = arguments.run_id.data != NULL ? arguments.run_id : request->client->run_id,
        .tool_call_id = arguments.tool_call_id,
        .queries_only = true,
        .truncate = true,
    };
    exchange->caller.ops = &ops;
    exchange->document.sent_twice = true;
    if (arguments.action == ACTION_SCHEMA && !keep_schema_request(exchange, &arguments, &call))
        return fault_out_of_memory(&request->fault);
    call_start(exchange->worker, &exchange->caller, exchange->session, &call);
    return true;
}

static bool list_tools(struct request *request)
{
    struct buffer *reply = &request->exchange->reply;

    if (json_member(request->message->params, "cursor") != NULL)
        return fault_set(&request->fault, RPC_INVALID_PARAMS, "there is only one page of tools");
    if (request->exchange->modern)
        buffer_append_string(reply, CACHING ",");
    buffer_append_string(reply, "\"tools\":[");
    tool_append_definition(reply, request->client->agent);
    buffer_append_byte(reply, ']');
    return answer(request->exchange);
}

static bool initialize(struct request *request)
{
    struct mcp_message *message = request->message;
    struct rg_text offered =
        json_text(json_member(message->params, "protocolVersion"), &message->arena);
    struct buffer *reply = &request->exchange->reply;

    if (offered.data == NULL)
        return fault_set(&request->fault, RPC_INVALID_PARAMS, "initialize needs protocolVersion");
    buffer_append_string(reply, "\"protocolVersion\":");
    json_append_string(reply, version_negotiate(offered));
    buffer_append_string(reply, "," CAPABILITIES ",\"serverInfo\":" MCP_SERVER_INFO);
    return answer(request->exchange);
}

static bool discover(struct request *request)
{
    struct buffer *reply = &request->exchange->reply;

    buffer_append_string(reply, CAPABILITIES "," CACHING ",\"supportedVersions\":");
    append_supported_versions(reply);
    return answer(request->exchange);
}

static bool ping(struct request *request)
{
    return answer(request->exchange);
}

/* Each either answers, now or later, or returns false with a fault. */
static const struct method {
    const char *name;
    bool (*serve)(struct request *request);
    bool with_handshake;
    bool stateless;
} methods[] = {
    { "tools/call", call_tool, true, true },
    { "tools/list", list_tools, true, true },
    { "initialize", initialize, true, false },
    { "server/discover", discover, false, true },
    { "ping", ping, true, false },
};

static bool serve(struct request *request)
{
    const struct mcp_message *message = request->message;
    bool modern = request->exchange->modern;

    if (modern && !text_equal(message->version, TEXT(MCP_MODERN_VERSION)))
        return fault_unsupported_version(&request->fault, message->version);
    for (const struct method *method = methods; method < methods + COUNT_OF(methods); method++) {
        if (!text_equal(message->method, text_of(method->name)))
            continue;
        if (modern ? method->stateless : method->with_handshake)
            return method->serve(request);
        if (!modern)
            return fault_set(&request->fault, RPC_INVALID_PARAMS,
                             "%s needs the protocol version in _meta", method->name);
    }
    return fault_set(&request->fault, RPC_METHOD_NOT_FOUND, "Method not found: %.*s",
                     TEXT_ARGS(fault_excerpt(message->method)));
}

void exchange_start(struct exchange *exchange, const struct mcp_client *client,
                    struct mcp_message *message)
{
    struct request request = { .exchange = exchange, .client = client, .message = message };

    exchange->id = message->id;
    message->id = (struct buffer){ 0 };
    exchange->modern = message->modern;
    reply_begin(&exchange->reply, buffer_text(&exchange->id), exchange->modern);
    if (!serve(&request))
        answer_with_fault(exchange, &request.fault);
}

void exchange_cancel(struct exchange *exchange)
{
    call_cancel(&exchange->caller);
}

void exchange_free(struct exchange *exchange)
{
    call_abandon(&exchange->caller);
    session_free(exchange->session);
    document_free(&exchange->document);
    arena_free(&exchange->arena);
    buffer_free(&exchange->id);
    buffer_free(&exchange->reply);
}
