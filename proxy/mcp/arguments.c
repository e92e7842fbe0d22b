#include "proxy/mcp/arguments.h"

#include <math.h>
#include <stdlib.h>

#include "proxy/result/json.h"

enum {
    MAX_PARAMETERS = UINT16_MAX,
    /* What both servers' DECIMAL holds. */
    MAX_DECIMAL_DIGITS = 65,
    MAX_DECIMAL_SCALE = 30,
};

static const char *const argument_names[] = {
    "action", "sql", "params", "datasource", "limit", "table", "search", "run_id", "tool_call_id",
};

static bool check_name(const char *name, struct rpc_fault *fault)
{
    struct nearest nearest = { .wanted = fault_excerpt(text_of(name)) };

    for (size_t i = 0; i < COUNT_OF(argument_names); i++) {
        if (strcmp(name, argument_names[i]) == 0)
            return true;
        nearest_offer(&nearest, text_of(argument_names[i]));
    }
    if (nearest.best.data != NULL)
        return fault_set(fault, RPC_INVALID_PARAMS, "unknown argument '%.*s'; did you mean '%.*s'?",
                         TEXT_ARGS(nearest.wanted), TEXT_ARGS(nearest.best));
    return fault_set(fault, RPC_INVALID_PARAMS, "unknown argument '%.*s'; SQL goes in 'sql'",
                     TEXT_ARGS(nearest.wanted));
}

/* Leaves `text` alone unless the member holds some. */
static bool read_text(const cJSON *object, const char *name, struct arena *arena,
                      struct rg_text *text, struct rpc_fault *fault)
{
    const cJSON *member = json_member(object, name);
    struct rg_text value = json_text(member, arena);

    if (member != NULL && !cJSON_IsString(member))
        return fault_set(fault, RPC_INVALID_PARAMS, "'%s' must be a string", name);
    if (value.len > 0)
        *text = value;
    return true;
}

static bool read_run(struct tool_arguments *arguments, const cJSON *object, struct arena *arena,
                     struct rpc_fault *fault)
{
    return read_text(object, "run_id", arena, &arguments->run_id, fault) &&
           read_text(object, "tool_call_id", arena, &arguments->tool_call_id, fault);
}

static bool read_action(struct tool_arguments *arguments, const cJSON *object, struct arena *arena,
                        struct rpc_fault *fault)
{
    bool has_sql = json_member(object, "sql") != NULL;
    struct rg_text action = has_sql ? TEXT("query") : TEXT("schema");

    if (!read_text(object, "action", arena, &action, fault))
        return false;
    if (text_equal(action, TEXT("schema"))) {
        arguments->action = ACTION_SCHEMA;
        return true;
    }
    if (!text_equal(action, TEXT("query")))
        return fault_set(fault, RPC_INVALID_PARAMS, "'action' must be \"query\" or \"schema\"");
    arguments->action = ACTION_QUERY;
    arguments->sql = TEXT("");
    return has_sql || fault_set(fault, RPC_INVALID_PARAMS, "the action \"query\" needs 'sql'");
}

static bool read_limit(struct tool_arguments *arguments, const cJSON *limit,
                       struct rpc_fault *fault)
{
    const double enough = (double)JSON_MAX_EXACT_INTEGER;
    double value = cJSON_IsRaw(limit) ? strtod(json_number(limit).data, NULL) : 0;

    if (limit != NULL && (value < 1 || value != floor(value)))
        return fault_set(fault, RPC_INVALID_PARAMS, "'limit' must be a whole number, 1 or more");
    arguments->limit = (uint64_t)fmin(value, enough);
    return true;
}

/* A number has the type that its text would have as a literal of SQL. */
static bool read_number(struct parameter *parameter, struct rg_text text, struct arena *arena)
{
    bool negative = text.data[0] == '-';
    struct rg_text digits = { text.data + negative, text.len - negative };
    const char *point = strchr(digits.data, '.');
    size_t scale = point != NULL ? strlen(point + 1) : 0;
    uint64_t bits;

    if (text_to_uint(digits, &bits) && (!negative || bits <= (uint64_t)INT64_MAX + 1)) {
        *parameter = parameter_of_bits(negative ? 0 - bits : bits, MYSQL_TYPE_LONGLONG, arena);
        parameter->is_unsigned = !negative && bits > INT64_MAX;
        return true;
    }
    if (strpbrk(digits.data, "eE") == NULL && scale <= MAX_DECIMAL_SCALE &&
        digits.len - (point != NULL) <= MAX_DECIMAL_DIGITS) {
        *parameter = (struct parameter){ text, MYSQL_TYPE_NEWDECIMAL, false };
        return true;
    }

    double real = strtod(text.data, NULL);
    memcpy(&bits, &real, sizeof bits);
    *parameter = parameter_of_bits(bits, MYSQL_TYPE_DOUBLE, arena);
    return isfinite(real);
}

static bool read_bytes(struct parameter *parameter, const cJSON *object, struct arena *arena)
{
    struct rg_text encoded = json_text(json_member(object, "base64"), arena);
    struct buffer bytes = { 0 };
    bool valid =
        encoded.data != NULL && cJSON_GetArraySize(object) == 1 && base64_decode(&bytes, encoded);

    *parameter =
        (struct parameter){ arena_text(arena, buffer_text(&bytes)), MYSQL_TYPE_BLOB, false };
    arena->failed |= bytes.failed;
    buffer_free(&bytes);
    return valid;
}

static bool read_parameter(struct parameter *parameter, const cJSON *item, struct arena *arena)
{
    if (cJSON_IsNull(item))
        *parameter = (struct parameter){ .type = MYSQL_TYPE_NULL };
    else if (cJSON_IsBool(item))
        *parameter = parameter_of_bits(cJSON_IsTrue(item) != 0, MYSQL_TYPE_LONGLONG, arena);
    else if (cJSON_IsString(item))
        *parameter = (struct parameter){ json_text(item, arena), MYSQL_TYPE_VAR_STRING, false };
    else if (cJSON_IsRaw(item))
        return read_number(parameter, json_number(item), arena);
    else
        return read_bytes(parameter, item, arena);
    return true;
}

static bool read_parameters(struct tool_arguments *arguments, const cJSON *list,
                            struct arena *arena, struct rpc_fault *fault)
{
    if (list == NULL)
        return true;
    if (!cJSON_IsArray(list) || cJSON_GetArraySize(list) > MAX_PARAMETERS)
        return fault_set(fault, RPC_INVALID_PARAMS,
                         "'params' must be an array of at most %d values", MAX_PARAMETERS);

    struct parameter *parameters =
        ARENA_ARRAY(arena, struct parameter, (size_t)cJSON_GetArraySize(list));
    size_t count = 0;
    for (const cJSON *item = list->child; item != NULL && !arena->failed; item = item->next) {
        if (!read_parameter(&parameters[count++], item, arena))
            return fault_set(fault, RPC_INVALID_PARAMS,
                             "parameter %zu must be a string, a finite number, a boolean, null or "
                             "{\"base64\":\"...\"}; a list needs one ? for each value",
                             count);
    }
    arguments->parameters = parameters;
    arguments->parameter_count = count;
    return true;
}

bool arguments_read(struct tool_arguments *arguments, struct mcp_message *message,
                    struct rpc_fault *fault)
{
    struct arena *arena = &message->arena;
    struct rg_text tool = json_text(json_member(message->params, "name"), arena);
    const cJSON *object = json_member(message->params, "arguments");
    const cJSON *member;

    *arguments = (struct tool_arguments){ 0 };
    if (arena->failed)
        return fault_out_of_memory(fault);
    if (!text_equal(tool, TEXT("execute")))
        return fault_set(fault, RPC_INVALID_PARAMS,
                         "unknown tool '%.*s'; the one tool is 'execute'",
                         TEXT_ARGS(fault_excerpt(tool)));
    if (object != NULL && !cJSON_IsObject(object))
        return fault_set(fault, RPC_INVALID_PARAMS, "'arguments' must be an object");
    cJSON_ArrayForEach(member, object) {
        if (!check_name(member->string, fault))
            return false;
    }

    /* The harness's run in `_meta` outranks the model's, which could else escape a run budget. */
    bool valid = read_action(arguments, object, arena, fault) &&
                 read_text(object, "sql", arena, &arguments->sql, fault) &&
                 read_text(object, "datasource", arena, &arguments->datasource, fault) &&
                 read_text(object, "table", arena, &arguments->table, fault) &&
                 read_text(object, "search", arena, &arguments->search, fault) &&
                 read_limit(arguments, json_member(object, "limit"), fault) &&
                 read_parameters(arguments, json_member(object, "params"), arena, fault) &&
                 read_run(arguments, object, arena, fault) &&
                 read_run(arguments, message->meta, arena, fault);
    return arena->failed ? fault_out_of_memory(fault) : valid;
}
