/* apply.c: answers the statements that need no database. */
#include <sqlite3.h>

#include "proxy/session/assign.h"
#include "proxy/session/state.h"
#include "proxy/session/transaction.h"
#include "proxy/session/variables.h"
#include "proxy/session/warnings.h"

enum {
    NUMBER_LENGTH = 21,
    TEXT_LENGTH = 4096,
};

#define LABEL(literal) .names.label = { literal, sizeof(literal) - 1 }
#define TEXT_COLUMN \
    .type = MYSQL_TYPE_VAR_STRING, .collation = COLLATION_UTF8MB4, .length = TEXT_LENGTH
#define INTEGER_COLUMN \
    .type = MYSQL_TYPE_LONGLONG, .collation = COLLATION_BINARY, .length = NUMBER_LENGTH

static const struct column warning_columns[] = {
    { LABEL("Level"), TEXT_COLUMN, .flags = NOT_NULL_FLAG },
    { LABEL("Code"), INTEGER_COLUMN, .flags = NOT_NULL_FLAG | UNSIGNED_FLAG | BINARY_FLAG },
    { LABEL("Message"), TEXT_COLUMN, .flags = NOT_NULL_FLAG },
};

static const struct column variable_columns[] = {
    { LABEL("Variable_name"), TEXT_COLUMN, .flags = NOT_NULL_FLAG },
    { LABEL("Value"), TEXT_COLUMN },
};

/* A reply that is being filled. It is incomplete if the arena has failed. */
struct rows {
    struct arena *arena;
    struct session_reply *reply;
    struct rg_text *cells;
};

static void start_rows(struct rows *rows, const struct column *columns, size_t column_count,
                       size_t max_rows)
{
    rows->cells = ARENA_ARRAY(rows->arena, struct rg_text, (column_count * max_rows));
    rows->reply->columns = columns;
    rows->reply->column_count = column_count;
    rows->reply->cells = rows->cells;
}

static void add_row(struct rows *rows, const struct rg_text *cells)
{
    struct session_reply *reply = rows->reply;

    if (rows->arena->failed)
        return;
    for (size_t i = 0; i < reply->column_count; i++) {
        rows->cells[reply->row_count * reply->column_count + i] =
            (struct rg_text){ arena_string(rows->arena, cells[i]), cells[i].len };
    }
    reply->row_count++;
}

static struct column column_for(const struct rg_value *value)
{
    struct column column = { TEXT_COLUMN, .decimals = DECIMALS_NOT_FIXED };

    if (value->type == RG_VALUE_INTEGER) {
        column = (struct column){ INTEGER_COLUMN, .flags = BINARY_FLAG };
        column.flags |= value->text.data[0] != '-' ? UNSIGNED_FLAG : 0;
    } else if (value->type == RG_VALUE_DECIMAL) {
        column = (struct column){ .type = MYSQL_TYPE_DOUBLE,
                                  .collation = COLLATION_BINARY,
                                  .length = NUMBER_LENGTH,
                                  .flags = BINARY_FLAG,
                                  .decimals = 6 };
    }
    return column;
}

static void list_values(struct rows *rows, const struct rg_statement *statement)
{
    static const struct rg_value no_value = { .type = RG_VALUE_NULL };
    const struct rg_value *values = statement->session.values;
    size_t count = statement->output_count;
    struct column *columns = ARENA_ARRAY(rows->arena, struct column, count);
    struct rg_text *cells = ARENA_ARRAY(rows->arena, struct rg_text, count);

    if (columns == NULL || cells == NULL)
        return;
    for (size_t i = 0; i < count; i++) {
        const struct rg_value *value = values != NULL ? &values[i] : &no_value;
        struct rg_text label = statement->outputs[i].label;

        columns[i] = column_for(value);
        columns[i].names.label = (struct rg_text){ arena_string(rows->arena, label), label.len };
        cells[i] = value->type != RG_VALUE_NULL ? value->text : text_of(NULL);
    }
    start_rows(rows, columns, count, 1);
    if (values != NULL)
        add_row(rows, cells);
}

static void list_warnings(struct rows *rows, const struct session *session,
                          const struct rg_session_action *action)
{
    struct reader reader = reader_of(buffer_text(&session->warnings));
    struct warning warning;
    uint64_t skipped = 0;

    rows->arena->failed |= session->warnings.failed;
    start_rows(rows, warning_columns, COUNT_OF(warning_columns), MAX_LISTED_WARNINGS);
    while (rows->reply->row_count < action->limit && warnings_next(&reader, &warning)) {
        if ((action->errors_only && !warning_is_error(&warning)) || skipped++ < action->offset)
            continue;

        const char *number = arena_printf(rows->arena, "%u", warning.number);
        add_row(rows, (struct rg_text[]){ warning.level, text_of(number), warning.message });
    }
}

static void add_if_wanted(struct rows *rows, const struct rg_session_action *action,
                          const char *name, struct rg_text value)
{
    bool wanted = action->pattern_count == 0;

    for (size_t i = 0; !wanted && i < action->pattern_count; i++) {
        char pattern[MAX_SETTING_BYTES] = "";

        if (action->patterns[i].len < sizeof pattern)
            memcpy(pattern, action->patterns[i].data, action->patterns[i].len);
        wanted = sqlite3_strlike(pattern, name, '\\') == 0;
    }
    if (wanted)
        add_row(rows, (struct rg_text[]){ text_of(name), value.data != NULL ? value : TEXT("") });
}

static void list_variables(struct rows *rows, const struct session *session,
                           const struct grant *grant, const struct rg_session_action *action)
{
    size_t count;
    const struct variable *variables = variables_all(&count);
    struct session_view view;

    session_view_init(&view, session, grant);
    start_rows(rows, variable_columns, COUNT_OF(variable_columns), count);
    for (size_t i = 0; i < count; i++) {
        add_if_wanted(rows, action, variables[i].name,
                      variable_read(&view, &variables[i], action->global));
    }
}

/* Only what concerns this connection: the server's counters tell of other people's work. */
static void list_status(struct rows *rows, const struct session *session,
                        const struct rg_session_action *action)
{
    const struct rg_variable status[] = {
        { "Compression", "OFF" },
        { "Ssl_cipher", session->origin.tls_cipher },
        { "Ssl_version", session->origin.tls_version },
    };

    start_rows(rows, variable_columns, COUNT_OF(variable_columns), COUNT_OF(status));
    for (size_t i = 0; i < COUNT_OF(status); i++)
        add_if_wanted(rows, action, status[i].name, text_of(status[i].value));
}

static bool assign_all(struct session *session, const struct grant *grant,
                       const struct rg_session_action *action, struct session_reply *reply,
                       struct rg_error *error)
{
    struct session *trial = session_copy(session);
    bool done = true;

    if (trial == NULL)
        return error_out_of_memory(error);
    for (size_t i = 0; done && i < action->assignment_count; i++)
        done = session_assign(trial, grant, &action->assignments[i], reply, error);
    if (done)
        session_swap(session, trial);
    session_free(trial);
    return done;
}

bool session_apply(struct session *session, const struct grant *grant,
                   const struct rg_statement *statement, struct arena *arena,
                   struct session_reply *reply, struct rg_error *error)
{
    const struct rg_session_action *action = &statement->session;
    struct rows rows = { arena, reply, NULL };

    *reply = (struct session_reply){ 0 };
    if (statement->kind != RG_KIND_SHOW_WARNINGS && statement->kind != RG_KIND_VALUES)
        session_set_warnings(session, NULL, 0);
    if (action->assignment_count > 0 && !assign_all(session, grant, action, reply, error))
        return false;

    switch (statement->kind) {
    case RG_KIND_USE:
        return session_use(session, grant, action->name, error);
    case RG_KIND_TRANSACTION:
        return transaction_step(session, action, error);
    case RG_KIND_VALUES:
        list_values(&rows, statement);
        break;
    case RG_KIND_SHOW_WARNINGS:
        list_warnings(&rows, session, action);
        break;
    case RG_KIND_SHOW_VARIABLES:
        list_variables(&rows, session, grant, action);
        break;
    case RG_KIND_SHOW_STATUS:
        list_status(&rows, session, action);
        break;
    default:
        break;
    }
    if ((statement->kind == RG_KIND_SHOW_VARIABLES || statement->kind == RG_KIND_SHOW_STATUS) &&
        reply->row_count > session->select_limit)
        reply->row_count = (size_t)session->select_limit;
    return !arena->failed || error_out_of_memory(error);
}
