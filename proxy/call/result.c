#include "proxy/call/result.h"

#include "common/error.h"
#include "proxy/call/check.h"
#include "proxy/call/level.h"

enum {
    KEY_FLAGS = PRI_KEY_FLAG | UNIQUE_KEY_FLAG | MULTIPLE_KEY_FLAG | PART_KEY_FLAG
};

void result_allow(struct call *call, bool in_client_charset)
{
    struct turn *turn = &call->turn;
    const struct limits *limits = &turn->grant.agent->settings->limits;
    const struct audit_settings *audit = &turn->grant.access->settings->audit;
    enum charset charset =
        (turn->overrides != NULL ? turn->overrides : call->session)->results_charset;
    struct allowance *allowance = &call->caps.allowance;

    *allowance = (struct allowance){
        .max_rows = caps_max_rows(limits, call->request.max_rows),
        .max_cell_bytes = limits->max_cell_bytes,
        .max_bytes = limits->max_result_bytes,
        .truncate = limits->truncate || call->request.truncate,
        .charset = charset,
        .converts = !in_client_charset && charset != CHARSET_UTF8MB4 && charset != CHARSET_BINARY,
        .ticket = turn->recording && turn->ticket.counts_rows ? &turn->ticket : NULL,
        .max_source_bytes = turn->recording && audit->results ? audit->max_result_bytes : 0,
    };
    if (call->prepares ||
        (turn->statement->kind != RG_KIND_QUERY && turn->statement->kind != RG_KIND_EXPLAIN)) {
        /* Clients read whole schemas, and would take a part for the whole. */
        allowance->max_rows = call->request.max_rows > 0 ? call->request.max_rows : RG_NO_LIMIT - 1;
        allowance->max_cell_bytes = METADATA_MAX_BYTES;
        allowance->max_bytes = METADATA_MAX_BYTES;
    }
}

/* The source's own columns do not last. */
static void keep_if_narrower(struct call *call, const struct column *columns,
                             const struct column *shown, size_t count)
{
    bool is_narrower = false;

    for (size_t i = 0; i < count && call->request.format == ROW_BINARY; i++)
        is_narrower |= type_width(columns[i].type) != type_width(shown[i].type);

    struct column *kept = is_narrower ? ARENA_ARRAY(&call->arena, struct column, count) : NULL;
    call->caps.narrower = kept != NULL ? memcpy(kept, columns, count * sizeof *kept) : NULL;
}

bool result_begin(struct call *call, const struct column *columns, size_t count,
                  struct rg_error *error)
{
    const struct rg_statement *statement = call->turn.statement;
    const struct allowance *allowance = &call->caps.allowance;
    bool named = carries_sql(statement) && statement->kind != RG_KIND_EXPLAIN;
    struct column *shown = ARENA_ARRAY(&call->arena, struct column, count);

    if (named && count != statement->output_count)
        return error_set(error, RG_SERVER_ERROR,
                         "the result has %zu columns where %zu were expected", count,
                         statement->output_count);
    for (size_t i = 0; i < count && shown != NULL; i++) {
        shown[i] = columns[i];
        if (named)
            shown[i].names = statement->outputs[i];
        else
            shown[i].names =
                (struct rg_output){ .label = arena_text(&call->arena, columns[i].names.label) };
        /* They would tell of keys that also hold hidden columns. */
        if (statement->guarded || shown[i].names.unkeyed)
            shown[i].flags &= (uint16_t)~KEY_FLAGS;
        if (statement->columns_show_plan)
            level_column(&shown[i]);
        if (shown[i].collation != COLLATION_BINARY && call->session->results_collation != 0)
            shown[i].collation = call->session->results_collation;
        else if (shown[i].collation != COLLATION_BINARY && allowance->converts)
            shown[i].collation = charset_collation(allowance->charset);
    }
    if (statement->columns_show_plan && shown != NULL)
        keep_if_narrower(call, columns, shown, count);
    if (call->arena.failed)
        return error_out_of_memory(error);
    call->turn.layout = (struct row_layout){ shown, count, call->request.format };
    caps_columns(&call->caps, call->caller, &call->turn.layout);
    return true;
}
