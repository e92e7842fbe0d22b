#include "proxy/mcp/http_headers.h"

#include "proxy/result/json.h"

struct bearer_token headers_token(const struct http_connection *connection)
{
    static const char scheme[] = "Bearer ";
    const char *header = http_header(connection, "Authorization");
    struct bearer_token token = { TEXT(""), TEXT(""), false };

    if (header == NULL || strncasecmp(header, scheme, strlen(scheme)) != 0)
        return token;

    const char *name = header + strlen(scheme);
    name += strspn(name, " ");
    const char *colon = strchr(name, ':');
    token.present = true;
    /* Without a colon it may be the bare secret, which must not be recorded as a name. */
    if (colon != NULL) {
        token.agent = (struct rg_text){ name, (size_t)(colon - name) };
        token.secret = text_of(colon + 1);
    }
    return token;
}

bool headers_announce_json(const struct http_connection *connection)
{
    const char *type = http_header(connection, "Content-Type");

    return type != NULL && text_equal_ignoring_case((struct rg_text){ type, strcspn(type, "; \t") },
                                                    TEXT("application/json"));
}

/* A name that a header cannot hold is sent as =?base64?...?= */
static bool names_equal(struct rg_text header, struct rg_text name, struct arena *arena)
{
    const struct rg_text before = TEXT("=?base64?");
    const struct rg_text after = TEXT("?=");

    if (header.len < before.len + after.len || memcmp(header.data, before.data, before.len) != 0 ||
        memcmp(header.data + header.len - after.len, after.data, after.len) != 0)
        return header.data != NULL && text_equal(header, name);

    struct rg_text encoded = { header.data + before.len, header.len - before.len - after.len };
    struct buffer decoded = { 0 };
    bool equal = base64_decode(&decoded, encoded) && text_equal(buffer_text(&decoded), name);
    arena->failed |= decoded.failed;
    buffer_free(&decoded);
    return equal;
}

static bool mismatch(struct rpc_fault *fault, const char *header)
{
    return fault_set(fault, RPC_HEADER_MISMATCH,
                     "the header %s is missing or does not match the body", header);
}

/* The body names no version. */
static bool check_version_alone(struct rg_text version, bool is_request, struct rpc_fault *fault)
{
    if (version.data == NULL || version_has_handshake(version))
        return true;
    if (!text_equal(version, TEXT(MCP_MODERN_VERSION)))
        return fault_unsupported_version(fault, version);
    return !is_request || fault_set(fault, RPC_INVALID_PARAMS,
                                    "this revision needs the protocol version in _meta too");
}

bool headers_match(const struct http_connection *connection, struct mcp_message *message,
                   struct rpc_fault *fault)
{
    struct rg_text version = text_of(http_header(connection, "MCP-Protocol-Version"));
    bool is_request = message->id.len > 0;

    if (message->batch != NULL && text_equal(version, TEXT(MCP_MODERN_VERSION)))
        return fault_set(fault, RPC_INVALID_REQUEST, "this revision has no batches");
    if (message->version.data == NULL || !is_request)
        return check_version_alone(version, is_request, fault);
    if (version.data == NULL || !text_equal(version, message->version))
        return mismatch(fault, "MCP-Protocol-Version");
    if (!text_equal(version, TEXT(MCP_MODERN_VERSION)))
        return check_version_alone(version, is_request, fault);
    if (!text_equal(text_of(http_header(connection, "Mcp-Method")), message->method))
        return mismatch(fault, "Mcp-Method");
    if (text_equal(message->method, TEXT("tools/call")) &&
        !names_equal(text_of(http_header(connection, "Mcp-Name")),
                     json_text(json_member(message->params, "name"), &message->arena),
                     &message->arena))
        return message->arena.failed ? fault_out_of_memory(fault) : mismatch(fault, "Mcp-Name");
    return true;
}
