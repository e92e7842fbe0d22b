#include "proxy/mcp/message.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/utf8.h"
#include "proxy/result/json.h"

#define META_PREFIX "io.modelcontextprotocol/"

/* The newest first. */
static const char *const handshake_versions[] = {
    "2025-11-25",
    "2025-06-18",
    "2025-03-26",
    "2024-11-05",
};

bool version_has_handshake(struct rg_text version)
{
    for (size_t i = 0; i < COUNT_OF(handshake_versions); i++) {
        if (text_equal(version, text_of(handshake_versions[i])))
            return true;
    }
    return false;
}

struct rg_text version_negotiate(struct rg_text version)
{
    return version_has_handshake(version) ? version : text_of(handshake_versions[0]);
}

void append_supported_versions(struct buffer *out)
{
    buffer_append_string(out, "[\"" MCP_MODERN_VERSION "\"");
    for (size_t i = 0; i < COUNT_OF(handshake_versions); i++)
        buffer_printf(out, ",\"%s\"", handshake_versions[i]);
    buffer_append_byte(out, ']');
}

bool fault_set(struct rpc_fault *fault, enum rpc_code code, const char *format, ...)
{
    va_list arguments;

    fault->code = code;
    va_start(arguments, format);
    (void)vsnprintf(fault->message, sizeof fault->message, format, arguments);
    va_end(arguments);
    return false;
}

bool fault_out_of_memory(struct rpc_fault *fault)
{
    return fault_set(fault, RPC_INTERNAL_ERROR, "%s", json_no_memory);
}

struct rg_text fault_excerpt(struct rg_text text)
{
    enum {
        EXCERPT_BYTES = 64
    };

    return utf8_cut(text, EXCERPT_BYTES);
}

bool fault_unsupported_version(struct rpc_fault *fault, struct rg_text version)
{
    fault->requested_version = fault_excerpt(version);
    return fault_set(fault, RPC_UNSUPPORTED_VERSION, "Unsupported protocol version");
}

/* Equal ids give equal text, however their strings were escaped. */
static bool append_id(struct buffer *out, const cJSON *id, struct arena *arena)
{
    struct rg_text text = cJSON_IsString(id) ? json_text(id, arena) : json_number(id);

    if (text.data == NULL || text.len > MAX_REQUEST_ID_BYTES)
        return false;
    if (cJSON_IsString(id))
        json_append_string(out, text);
    else
        buffer_append_text(out, text);
    return !out->failed;
}

static bool read_version(struct mcp_message *message, struct rpc_fault *fault)
{
    const cJSON *version = json_member(message->meta, META_PREFIX "protocolVersion");
    const cJSON *capabilities = json_member(message->meta, META_PREFIX "clientCapabilities");

    message->version = json_text(version, &message->arena);
    message->modern = message->version.data != NULL && !version_has_handshake(message->version);
    if (message->id.len == 0 || (version == NULL && capabilities == NULL))
        return true;
    if (message->version.data == NULL || !cJSON_IsObject(capabilities))
        return fault_set(fault, RPC_INVALID_PARAMS,
                         "_meta needs both " META_PREFIX "protocolVersion and " META_PREFIX
                         "clientCapabilities");
    return true;
}

static bool is_response(const cJSON *root)
{
    return json_member(root, "method") == NULL &&
           (json_member(root, "result") != NULL || json_member(root, "error") != NULL);
}

static bool read_members(struct mcp_message *message, const cJSON *root, const char *problem,
                         struct rpc_fault *fault)
{
    if (problem == NULL && is_response(root))
        return true;

    const cJSON *id = cJSON_IsObject(root) ? cJSON_GetObjectItemCaseSensitive(root, "id") : NULL;
    bool has_good_id = id == NULL || append_id(&message->id, id, &message->arena);
    if (problem != NULL)
        return fault_set(fault, RPC_PARSE_ERROR, "%s", problem);
    if (!cJSON_IsObject(root))
        return fault_set(fault, RPC_INVALID_REQUEST, "a message is a JSON object");
    if (!has_good_id)
        return fault_set(fault, RPC_INVALID_REQUEST,
                         "an id is a number or a string, of at most %d bytes",
                         MAX_REQUEST_ID_BYTES);

    message->method = json_text(json_member(root, "method"), &message->arena);
    message->params = json_member(root, "params");
    message->meta = json_member(message->params, "_meta");
    if (!text_equal(json_text(json_member(root, "jsonrpc"), &message->arena), TEXT("2.0")) ||
        message->method.data == NULL)
        return fault_set(fault, RPC_INVALID_REQUEST,
                         "a message needs \"jsonrpc\":\"2.0\" and a method");
    if (message->params != NULL && !cJSON_IsObject(message->params))
        return fault_set(fault, RPC_INVALID_REQUEST, "params must be an object");
    return read_version(message, fault);
}

/* `problem` is what json_parse has found, if anything. */
static bool read_object(struct mcp_message *message, const cJSON *root, const char *problem,
                        struct rpc_fault *fault)
{
    bool valid = read_members(message, root, problem, fault);

    if (problem != json_no_memory && !message->id.failed && !message->arena.failed)
        return valid;
    if (message->id.failed)
        buffer_clear(&message->id);
    return fault_out_of_memory(fault);
}

bool message_read(struct mcp_message *message, struct rg_text text, struct rpc_fault *fault)
{
    const char *problem = NULL;

    *message = (struct mcp_message){ .root = json_parse(text, &problem) };
    if (problem != NULL || !cJSON_IsArray(message->root))
        return read_object(message, message->root, problem, fault);
    if (message->root->child == NULL || cJSON_GetArraySize(message->root) > MAX_BATCH_MESSAGES)
        return fault_set(fault, RPC_INVALID_REQUEST, "a batch has 1 to %d messages",
                         MAX_BATCH_MESSAGES);
    message->batch = message->root->child;
    return true;
}

bool message_read_member(struct mcp_message *message, const cJSON *member, struct rpc_fault *fault)
{
    *message = (struct mcp_message){ 0 };
    if (!read_object(message, member, NULL, fault))
        return false;
    if (message->id.len > 0 && (message->modern || text_equal(message->method, TEXT("initialize"))))
        return fault_set(fault, RPC_INVALID_REQUEST, "this request cannot be part of a batch");
    return true;
}

void message_free(struct mcp_message *message)
{
    cJSON_Delete(message->root);
    buffer_free(&message->id);
    arena_free(&message->arena);
    *message = (struct mcp_message){ 0 };
}

bool message_cancels(struct mcp_message *message, struct buffer *id)
{
    return message->id.len == 0 && text_equal(message->method, TEXT("notifications/cancelled")) &&
           append_id(id, json_member(message->params, "requestId"), &message->arena);
}

static void append_envelope(struct buffer *out, struct rg_text id)
{
    buffer_append_string(out, "{\"jsonrpc\":\"2.0\",\"id\":");
    buffer_append_text(out, id.len > 0 ? id : TEXT("null"));
}

void reply_fault(struct buffer *out, struct rg_text id, const struct rpc_fault *fault)
{
    append_envelope(out, id);
    buffer_printf(out, ",\"error\":{\"code\":%d,\"message\":", (int)fault->code);
    json_append_string(out, text_of(fault->message));
    if (fault->code == RPC_UNSUPPORTED_VERSION) {
        buffer_append_string(out, ",\"data\":{\"supported\":");
        append_supported_versions(out);
        buffer_append_string(out, ",\"requested\":");
        json_append_string(out, fault->requested_version);
        buffer_append_byte(out, '}');
    }
    reply_end(out);
}

void reply_begin(struct buffer *out, struct rg_text id, bool modern)
{
    append_envelope(out, id);
    buffer_append_string(out, ",\"result\":{");
    if (modern)
        buffer_append_string(out, "\"resultType\":\"complete\",\"_meta\":{\"" META_PREFIX
                                  "serverInfo\":" MCP_SERVER_INFO "},");
}

void reply_end(struct buffer *out)
{
    buffer_append_string(out, "}}");
}
