/* sqlite.c: the catalog of a SQLite file, from its pragmas. */
#include <sqlite3.h>

#include "common/affinity.h"
#include "common/error.h"
#include "proxy/catalog/builder.h"

enum {
    BUSY_TIMEOUT_MS = 2000,
    NAMES_IGNORE_CASE = 2, /* as lower_case_table_names says it */
    DATA_TYPE_FIELD = 4,   /* of a COLUMN_ROW */
};

/* Shadow tables hold the content of a virtual one, so they are left out like SQLite's own. */
static const char tables_query[] =
    "SELECT 'main', name, type = 'view', CASE type WHEN 'table' THEN 'SQLite' "
    "WHEN 'virtual' THEN 'VIRTUAL' END, NULL, '', wr FROM pragma_table_list "
    "WHERE schema = 'main' AND type <> 'shadow' AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\'";

#define HAS_KEY_INDEX "EXISTS (SELECT 1 FROM pragma_index_list(?1) WHERE origin = 'pk')"
/* From the key's own parts: its number would tell how many hidden keys the table has. */
#define FOREIGN_KEY_NAME                                                                 \
    "?1 || '_' || (SELECT group_concat(\"from\", '_') FROM pragma_foreign_key_list(?1) " \
    "WHERE id = f.id) || '_' || f.\"table\" || '_fk'"

/* ?1 is the table, and ?2 whether it is WITHOUT ROWID. */
static const struct {
    enum row_kind kind;
    const char *sql;
} part_queries[] = {
    { VIEW_ROW, "SELECT 'main', ?1, sql FROM sqlite_schema WHERE type = 'view' AND name = ?1" },
    /* A virtual table's hidden columns are its arguments: `docs = 'word'` searches every column. */
    { COLUMN_ROW,
      "SELECT 'main', ?1, cid, name, IIF(type = '', 'BLOB', type), "
      "type, NULL, NULL, dflt_value, CASE hidden "
      "WHEN 2 THEN 'VIRTUAL GENERATED' WHEN 3 THEN 'STORED GENERATED' END, "
      "NULL, '', NULL, NULL, NULL, NULL, NULL, NOT \"notnull\" AND (pk = 0 OR " HAS_KEY_INDEX "), "
      "0, hidden > 1 FROM pragma_table_xinfo(?1) WHERE hidden <> 1" },
    /* An INTEGER PRIMARY KEY is the rowid, and has no index. */
    { INDEX_ROW, "SELECT 'main', ?1, 'PRIMARY', 'BTREE', 1, 0, 0, 0, NULL, name, NULL, 0, pk "
                 "FROM pragma_table_xinfo(?1) WHERE pk > 0 AND NOT " HAS_KEY_INDEX " ORDER BY pk" },
    { INDEX_ROW,
      "SELECT 'main', ?1, IIF(i.origin = 'pk', 'PRIMARY', i.name), 'BTREE', i.\"unique\", 0, "
      "i.partial, i.origin = 'pk' AND ?2, IIF(i.origin = 'pk', i.name, NULL), p.name, NULL, "
      "p.\"desc\", p.seqno FROM pragma_index_list(?1) i, pragma_index_xinfo(i.name) p "
      "WHERE p.key ORDER BY i.origin <> 'pk', i.seq DESC, p.seqno" },
    { FOREIGN_KEY_ROW,
      "SELECT 'main', ?1, " FOREIGN_KEY_NAME ", 'main', f.\"table\", f.\"from\", "
      "COALESCE(f.\"to\", (SELECT name FROM pragma_table_xinfo(f.\"table\") WHERE pk = seq + 1)) "
      "FROM pragma_foreign_key_list(?1) f ORDER BY 3, id, seq" },
    { KEY_RULES_ROW, "SELECT 'main', ?1, " FOREIGN_KEY_NAME ", NULL, on_update, on_delete "
                     "FROM pragma_foreign_key_list(?1) f WHERE seq = 0" },
};

static void add_current_row(struct builder *builder, enum row_kind kind, sqlite3_stmt *statement)
{
    const char *row[MAX_ROW_FIELDS] = { 0 };
    int count = sqlite3_column_count(statement);

    for (int i = 0; i < count; i++)
        row[i] = (const char *)sqlite3_column_text(statement, i);
    if (kind == COLUMN_ROW)
        row[DATA_TYPE_FIELD] = affinity_names[affinity_of(text_of(row[DATA_TYPE_FIELD]))];
    builder_add(builder, kind, row, (size_t)count);
}

/* A broken view, or a virtual table whose module we lack, fails with SQLITE_ERROR. It then has no
 * columns, and is left out. */
static bool read_parts(struct builder *builder, sqlite3_stmt *table, sqlite3_stmt *const *parts)
{
    for (size_t i = 0; i < COUNT_OF(part_queries); i++) {
        int status = sqlite3_bind_value(parts[i], 1, sqlite3_column_value(table, 1));

        if (status == SQLITE_OK && sqlite3_bind_parameter_count(parts[i]) > 1)
            status = sqlite3_bind_int(parts[i], 2, sqlite3_column_int(table, 6));
        if (status != SQLITE_OK)
            return false;
        while ((status = sqlite3_step(parts[i])) == SQLITE_ROW)
            add_current_row(builder, part_queries[i].kind, parts[i]);
        sqlite3_reset(parts[i]);
        if (status != SQLITE_DONE)
            return status == SQLITE_ERROR;
    }
    return true;
}

static bool read_tables(struct builder *builder, sqlite3_stmt *tables, sqlite3_stmt *const *parts)
{
    int status = 0;

    while ((status = sqlite3_step(tables)) == SQLITE_ROW) {
        const char *name = (const char *)sqlite3_column_text(tables, 1);
        if (name == NULL || !builder_wants(builder, "main", name))
            continue;
        add_current_row(builder, TABLE_ROW, tables);
        if (!read_parts(builder, tables, parts))
            return false;
    }
    return status == SQLITE_DONE;
}

/* Widens the scope to the tables that its views read, and so on. */
static bool follow_views(struct builder *builder, sqlite3 *db)
{
    sqlite3_stmt *views = NULL;
    size_t known = 0;
    int status = sqlite3_prepare_v2(db, "SELECT name, sql FROM sqlite_schema WHERE type = 'view'",
                                    -1, &views, NULL);

    if (status != SQLITE_OK)
        return false;
    do {
        known = builder->of_views.words.count;
        while ((status = sqlite3_step(views)) == SQLITE_ROW) {
            const char *name = (const char *)sqlite3_column_text(views, 0);
            if (name != NULL && builder_wants(builder, "main", name))
                builder_follow_view(builder, (const char *)sqlite3_column_text(views, 1));
        }
        sqlite3_reset(views);
    } while (status == SQLITE_DONE && builder->of_views.words.count > known);
    sqlite3_finalize(views);
    return status == SQLITE_DONE;
}

static bool read_database(struct builder *builder, sqlite3 *db, struct rg_error *error)
{
    sqlite3_stmt *tables = NULL;
    sqlite3_stmt *parts[COUNT_OF(part_queries)] = { 0 };
    /* The SELECT takes the lock that gives all pragmas one version of the schema. */
    bool read = sqlite3_busy_timeout(db, BUSY_TIMEOUT_MS) == SQLITE_OK &&
                sqlite3_exec(db, "BEGIN; SELECT 1 FROM sqlite_schema LIMIT 1", NULL, NULL, NULL) ==
                    SQLITE_OK &&
                sqlite3_prepare_v2(db, tables_query, -1, &tables, NULL) == SQLITE_OK;

    for (size_t i = 0; read && i < COUNT_OF(parts); i++)
        read = sqlite3_prepare_v2(db, part_queries[i].sql, -1, &parts[i], NULL) == SQLITE_OK;
    if (!read || !follow_views(builder, db) || !read_tables(builder, tables, parts))
        read = error_set(error, RG_UNAVAILABLE, "cannot read %s: %s",
                         builder->request->datasource->sqlite, sqlite3_errmsg(db));
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        sqlite3_finalize(parts[i]);
    sqlite3_finalize(tables);
    return read;
}

bool read_sqlite_catalog(struct builder *builder, struct rg_error *error)
{
    static const char *const schema[] = { "main", "utf8mb4", "utf8mb4_bin" };
    const char *path = builder->request->datasource->sqlite;
    sqlite3 *db = NULL;
    bool read = false;

    builder_set_connected(builder, true);
    builder_set_version(builder, RG_SQLITE, sqlite3_libversion());
    builder->catalog->contents.lower_case_table_names = NAMES_IGNORE_CASE;
    builder_add(builder, SCHEMA_ROW, schema, COUNT_OF(schema));
    if (sqlite3_open_v2(path, &db, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL) == SQLITE_OK)
        read = read_database(builder, db, error);
    else
        error_set(error, RG_UNAVAILABLE, "cannot open %s: %s", path,
                  sqlite3_system_errno(db) != 0 ? strerrordesc_np(sqlite3_system_errno(db))
                                                : sqlite3_errmsg(db));
    sqlite3_close(db);
    return read;
}
