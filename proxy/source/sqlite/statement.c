#include "proxy/source/sqlite/statement.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "common/map.h"

enum {
    CACHE_SLOTS = 32,
    MAX_CACHED_SQL_BYTES = 4096,
};

struct statement_cache {
    sqlite3_stmt *slots[CACHE_SLOTS];
};

int statement_cache_open(struct sqlite_reader *reader)
{
    reader->state = calloc(1, sizeof(struct statement_cache));
    return reader->state != NULL ? SQLITE_OK : SQLITE_NOMEM;
}

void statement_cache_close(struct sqlite_reader *reader)
{
    struct statement_cache *cache = reader->state;

    for (size_t i = 0; cache != NULL && i < CACHE_SLOTS; i++)
        sqlite3_finalize(cache->slots[i]);
    free(cache);
}

static sqlite3_stmt **slot_for(const struct sqlite_reader *reader, struct rg_text sql)
{
    struct statement_cache *cache = reader->state;

    return &cache->slots[text_hash(sql) % CACHE_SLOTS];
}

int statement_take(struct sqlite_reader *reader, struct rg_text sql, sqlite3_stmt **statement)
{
    sqlite3_stmt **slot = slot_for(reader, sql);
    const char *rest = NULL;

    if (*slot != NULL && text_equal(text_of(sqlite3_sql(*slot)), sql)) {
        *statement = *slot;
        *slot = NULL;
        return SQLITE_OK;
    }
    if (sql.len > INT_MAX)
        return SQLITE_TOOBIG;

    int status = sqlite3_prepare_v2(reader->db, sql.data, (int)sql.len, statement, &rest);
    if (status != SQLITE_OK)
        return status;
    if (rest == sql.data + sql.len && sqlite3_column_count(*statement) > 0 &&
        sqlite3_stmt_readonly(*statement))
        return SQLITE_OK;
    sqlite3_finalize(*statement);
    *statement = NULL;
    return SQLITE_AUTH;
}

void statement_give_back(struct sqlite_reader *reader, sqlite3_stmt *statement)
{
    struct rg_text sql = text_of(sqlite3_sql(statement));

    if (statement == NULL || sql.len > MAX_CACHED_SQL_BYTES) {
        sqlite3_finalize(statement);
        return;
    }
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);

    sqlite3_stmt **slot = slot_for(reader, sql);
    sqlite3_finalize(*slot);
    *slot = statement;
}

static bool is_number(uint8_t type)
{
    return type_width(type) > 0 || type == MYSQL_TYPE_DECIMAL || type == MYSQL_TYPE_NEWDECIMAL;
}

/* As SQLite would read the same literal: an integer if it is one and fits, or else a real. */
static int bind_number(sqlite3_stmt *statement, int index, const char *text, bool is_real)
{
    char *end = NULL;

    errno = 0;
    long long integer = strtoll(text, &end, 10);
    if (!is_real && errno == 0 && end != text && *end == '\0')
        return sqlite3_bind_int64(statement, index, integer);

    double real = strtod(text, &end);
    return end != text && *end == '\0' ? sqlite3_bind_double(statement, index, real)
                                       : SQLITE_MISMATCH;
}

static int bind_one(sqlite3_stmt *statement, int index, const struct parameter *parameter,
                    struct buffer *scratch)
{
    struct rg_text value = parameter->value;
    uint8_t type = parameter->type;

    if (value.data == NULL)
        return sqlite3_bind_null(statement, index);
    if (type_is_blob(type))
        return sqlite3_bind_blob64(statement, index, value.data, value.len, SQLITE_STATIC);
    if (type_is_string(type) && !is_number(type))
        return sqlite3_bind_text64(statement, index, value.data, value.len, SQLITE_STATIC,
                                   SQLITE_UTF8);

    buffer_clear(scratch);
    append_value_as_text(scratch, parameter, NULL);
    const char *text = buffer_string(scratch);
    if (text == NULL)
        return SQLITE_NOMEM;
    if (is_number(type))
        return bind_number(statement, index, text,
                           type == MYSQL_TYPE_FLOAT || type == MYSQL_TYPE_DOUBLE);
    return sqlite3_bind_text(statement, index, text, -1, SQLITE_TRANSIENT);
}

int statement_bind(sqlite3_stmt *statement, const struct parameter *parameters, size_t count)
{
    struct buffer scratch = { 0 };
    int status =
        (size_t)sqlite3_bind_parameter_count(statement) == count ? SQLITE_OK : SQLITE_RANGE;

    for (size_t i = 0; i < count && status == SQLITE_OK; i++)
        status = bind_one(statement, (int)i + 1, &parameters[i], &scratch);
    buffer_free(&scratch);
    return status;
}
