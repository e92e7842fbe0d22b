#include "proxy/mysql_front/statements.h"

#include <mysqld_error.h>
#include <stdlib.h>

#include "common/error.h"
#include "proxy/mysql_front/bounds.h"
#include "proxy/mysql_front/client.h"

static const uint32_t newest_statement = UINT32_MAX;
/* Java's drivers keep an id in an int. */
static const uint32_t max_id = INT32_MAX;

static bool has_room(const struct statements *statements, size_t bytes)
{
    return statements->bytes + bytes <= (size_t)MAX_HELD_MIB << 20 &&
           *statements->agent_bytes + bytes <= (size_t)MAX_AGENT_HELD_MIB << 20;
}

static void hold(struct statements *statements, size_t bytes)
{
    statements->bytes += bytes;
    *statements->agent_bytes += bytes;
}

static void release(struct statements *statements, size_t bytes)
{
    statements->bytes -= bytes;
    *statements->agent_bytes -= bytes;
}

static bool refuse_for_size(struct rg_error *error)
{
    error_set(error, RG_TOO_COMPLEX,
              "prepared statements, long data and cursors may hold at most %d MiB for a connection "
              "and %d MiB for an agent",
              MAX_HELD_MIB, MAX_AGENT_HELD_MIB);
    error_set_hint(error, "close those that are no longer needed");
    return false;
}

static bool insert(struct statements *statements, struct statement *statement,
                   struct rg_error *error)
{
    if (!has_room(statements, statement->size)) {
        refuse_for_size(error);
        error_set_number(error, ER_MAX_PREPARED_STMT_COUNT_REACHED, "42000");
        return false;
    }
    do {
        statements->last_id = statements->last_id % max_id + 1;
    } while (statements_find(statements, statements->last_id) != NULL);
    statement->id = statements->last_id;
    return map_put(&statements->by_id, id_key(&statement->id), statement) ||
           error_out_of_memory(error);
}

static void statement_free(struct statement *statement)
{
    prepared_free(statement->prepared);
    bindings_free(&statement->bindings);
    buffer_free(&statement->cursor.rows);
    free(statement);
}

struct statement *statements_add(struct statements *statements, struct prepared *prepared,
                                 struct rg_error *error)
{
    struct statement *statement = calloc(1, sizeof *statement);

    if (statement == NULL) {
        prepared_free(prepared);
        error_out_of_memory(error);
        return NULL;
    }
    statement->prepared = prepared;
    statement->size = sizeof *statement + prepared_size(prepared);
    statement->bindings.count = prepared_placeholder_count(prepared);
    if (!insert(statements, statement, error)) {
        statement_free(statement);
        return NULL;
    }
    hold(statements, statement->size);
    statements->newest_id = statement->id;
    return statement;
}

struct statement *statements_find(const struct statements *statements, uint32_t id)
{
    if (id == newest_statement)
        id = statements->newest_id;
    return map_get(&statements->by_id, id_key(&id));
}

void statements_remove(struct statements *statements, struct statement *statement)
{
    long_data_drop(statements, statement);
    cursor_close(statements, statement);
    release(statements, statement->size);
    map_remove(&statements->by_id, id_key(&statement->id));
    statement_free(statement);
}

void statements_clear(struct statements *statements)
{
    struct statement *statement;
    size_t position = 0;

    while ((statement = map_next(&statements->by_id, &position)) != NULL)
        statement_free(statement);
    map_free(&statements->by_id);
    if (statements->bytes > 0)
        release(statements, statements->bytes);
    /* An id from before must not come to mean another statement. */
    *statements = (struct statements){ .agent_bytes = statements->agent_bytes,
                                       .last_id = statements->last_id };
}

static enum long_data_fault take_long_data(struct statements *statements, struct bindings *bindings,
                                           size_t index, struct rg_text piece, uint64_t max_bytes)
{
    if (index >= bindings->count)
        return LONG_DATA_NO_SUCH_PARAMETER;
    if (bindings->long_data_len + piece.len > max_bytes)
        return LONG_DATA_TOO_LONG;

    size_t before = bindings_long_data_size(bindings);
    bool added = bindings_add_long_data(bindings, index, piece);
    hold(statements, bindings_long_data_size(bindings) - before);
    if (!added)
        return LONG_DATA_OUT_OF_MEMORY;
    return has_room(statements, 0) ? LONG_DATA_FINE : LONG_DATA_NO_ROOM;
}

void long_data_add(struct statements *statements, struct statement *statement, size_t index,
                   struct rg_text piece, uint64_t max_bytes)
{
    if (statement->long_data_fault != LONG_DATA_FINE)
        return;

    enum long_data_fault fault =
        take_long_data(statements, &statement->bindings, index, piece, max_bytes);
    if (fault != LONG_DATA_FINE)
        long_data_drop(statements, statement);
    statement->long_data_fault = fault;
}

bool long_data_check(const struct statement *statement, struct rg_error *error)
{
    switch (statement->long_data_fault) {
    case LONG_DATA_NO_SUCH_PARAMETER:
        return error_set(error, RG_PARAMETER_MISMATCH,
                         "long data was sent for a placeholder that the statement does not have");
    case LONG_DATA_TOO_LONG:
        return error_set(error, RG_TOO_COMPLEX, "the long data is longer than max_request_bytes");
    case LONG_DATA_NO_ROOM:
        return refuse_for_size(error);
    case LONG_DATA_OUT_OF_MEMORY:
        return error_out_of_memory(error);
    default:
        return true;
    }
}

void long_data_drop(struct statements *statements, struct statement *statement)
{
    release(statements, bindings_long_data_size(&statement->bindings));
    statement->long_data_fault = LONG_DATA_FINE;
    bindings_drop_long_data(&statement->bindings);
}

void cursor_add(struct statements *statements, struct statement *statement, struct rg_text row)
{
    struct cursor *cursor = &statement->cursor;

    cursor->last_row_at = cursor->rows.len;
    cursor->too_large |= !has_room(statements, row.len);
    if (cursor->too_large)
        return;
    write_text(&cursor->rows, row);
    hold(statements, cursor->rows.len - cursor->last_row_at);
}

void cursor_undo(struct statements *statements, struct statement *statement)
{
    struct cursor *cursor = &statement->cursor;

    release(statements, cursor->rows.len - cursor->last_row_at);
    cursor->rows.len = cursor->last_row_at;
}

bool cursor_open(struct statements *statements, struct statement *statement, uint16_t warning_count,
                 struct rg_error *error)
{
    struct cursor *cursor = &statement->cursor;
    bool too_large = cursor->too_large;

    if (too_large || cursor->rows.failed) {
        cursor_close(statements, statement);
        return too_large ? refuse_for_size(error) : error_out_of_memory(error);
    }
    cursor->open = true;
    cursor->warning_count = warning_count;
    return true;
}

struct rg_text cursor_next(struct cursor *cursor)
{
    if (cursor->fetched == cursor->rows.len)
        return (struct rg_text){ NULL, 0 };

    struct reader rows = reader_of(buffer_text(&cursor->rows));
    reader_bytes(&rows, cursor->fetched);
    struct rg_text row = reader_text(&rows);
    cursor->fetched = cursor->rows.len - rows.left;
    return row;
}

void cursor_close(struct statements *statements, struct statement *statement)
{
    release(statements, statement->cursor.rows.len);
    buffer_free(&statement->cursor.rows);
    statement->cursor = (struct cursor){ 0 };
}
