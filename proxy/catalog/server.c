/* server.c: the catalog of a MySQL or MariaDB server, from information_schema. */
#include <mysqld_error.h>
#include <stdlib.h>

#include "common/error.h"
#include "proxy/catalog/builder.h"
#include "proxy/catalog/grants.h"
#include "proxy/driver/mysql_login.h"

#define SYSTEM_SCHEMAS "('information_schema', 'mysql', 'performance_schema', 'sys')"

enum {
    REPLY_TIMEOUT_S = 120,
    MAX_LISTED_NAMES = 2000,
    MARIADB_WITH_IGNORED_INDEXES = 100600,
    MARIADB_WITH_SHARED_COLLATIONS = 101000,
    OLDEST_MARIADB = 100400,
    OLDEST_MYSQL = 80014, /* the first with LATERAL */
};

/* The names in scope, as the list of an IN. */
struct name_list {
    struct map seen;
    struct buffer sql;
};

struct survey {
    struct builder *builder;
    MYSQL *mysql;
    bool mariadb;
    struct name_list schemas;
    struct name_list tables;
    struct buffer sql;
    enum row_kind kind;
    bool skipped_table;
};

typedef void row_handler(struct survey *survey, const char *const *row, size_t field_count);

static bool for_each_row(struct survey *survey, const char *sql, row_handler *handle)
{
    MYSQL_RES *result = NULL;
    MYSQL_ROW row = NULL;

    if (sql == NULL || mysql_query(survey->mysql, sql) != 0 ||
        (result = mysql_use_result(survey->mysql)) == NULL)
        return false;
    while ((row = mysql_fetch_row(result)) != NULL)
        handle(survey, (const char *const *)row, mysql_num_fields(result));

    bool complete = mysql_errno(survey->mysql) == 0;
    mysql_free_result(result);
    return complete;
}

static void add_to_catalog(struct survey *survey, const char *const *row, size_t field_count)
{
    builder_add(survey->builder, survey->kind, row, field_count);
}

static bool read_rows(struct survey *survey, enum row_kind kind, const char *sql)
{
    survey->kind = kind;
    return for_each_row(survey, sql, add_to_catalog);
}

static void take_version(struct survey *survey, const char *const *row, size_t field_count)
{
    (void)field_count;
    survey->mariadb = row[0] != NULL && strstr(row[0], "MariaDB") != NULL;
    builder_set_version(survey->builder, survey->mariadb ? RG_MARIADB : RG_MYSQL, row[0]);
}

static void take_grant(struct survey *survey, const char *const *row, size_t field_count)
{
    struct catalog *catalog = survey->builder->catalog;

    (void)field_count;
    if (catalog->write_privilege == NULL && row[0] != NULL)
        catalog->write_privilege = grant_write_privilege(row[0], &catalog->arena);
}

static void list_name(struct survey *survey, struct name_list *list, const char *name)
{
    struct builder *builder = survey->builder;
    size_t len = strlen(name);

    if (list->seen.count > MAX_LISTED_NAMES || map_get(&list->seen, text_of(name)) != NULL)
        return;

    char *copy = arena_string(&builder->scratch, text_of(name));
    builder->failed |= copy == NULL || !map_put(&list->seen, text_of(copy), copy);
    buffer_append_string(&list->sql, list->sql.len > 0 ? ",'" : "'");

    char *escaped = buffer_reserve(&list->sql, 2 * len + 1);
    if (escaped != NULL)
        list->sql.len += mysql_real_escape_string(survey->mysql, escaped, name, len);
    buffer_append_byte(&list->sql, '\'');
    builder->failed |= list->sql.failed;
}

static void take_table_name(struct survey *survey, const char *const *row, size_t field_count)
{
    if (field_count == 2 && row[0] != NULL && row[1] != NULL &&
        builder_wants(survey->builder, row[0], row[1])) {
        list_name(survey, &survey->schemas, row[0]);
        list_name(survey, &survey->tables, row[1]);
    }
}

static void restrict_to(struct buffer *sql, const char *column, const struct name_list *list)
{
    if (list->seen.count <= MAX_LISTED_NAMES)
        buffer_printf(sql, " AND %s IN (%.*s)", column, TEXT_ARGS(buffer_text(&list->sql)));
}

static void take_warning(struct survey *survey, const char *const *row, size_t field_count)
{
    long number = field_count > 1 && row[1] != NULL ? strtol(row[1], NULL, 10) : 0;

    survey->skipped_table |= number == ER_LOCK_WAIT_TIMEOUT || number == ER_LOCK_DEADLOCK ||
                             number == ER_WARN_I_S_SKIPPED_TABLE;
}

/* MariaDB only warns when it leaves out a table that is being changed. A catalog without that
 * table's indexes would let their order through. */
static bool saw_every_table(struct survey *survey)
{
    return mysql_warning_count(survey->mysql) == 0 ||
           (for_each_row(survey, "SHOW WARNINGS", take_warning) && !survey->skipped_table);
}

struct table_query {
    enum row_kind kind;
    const char *view;
    const char *schema_column;
    const char *fields;
    const char *condition;
    const char *order; /* MariaDB gives each table's rows in order by itself */
};

/* MariaDB tests the names before it opens a table, which is where its time goes. */
static bool read_tables_view(struct survey *survey, const struct table_query *query,
                             row_handler *handle)
{
    struct buffer *sql = &survey->sql;

    buffer_clear(sql);
    buffer_printf(sql, "SELECT %s, TABLE_NAME, %s FROM information_schema.%s", query->schema_column,
                  query->fields, query->view);
    buffer_printf(sql, " WHERE %s NOT IN " SYSTEM_SCHEMAS, query->schema_column);
    restrict_to(sql, query->schema_column, &survey->schemas);
    restrict_to(sql, "TABLE_NAME", &survey->tables);
    if (query->condition != NULL)
        buffer_printf(sql, " AND %s", query->condition);
    if (query->order != NULL && !survey->mariadb)
        buffer_printf(sql, " ORDER BY %s", query->order);
    survey->kind = query->kind;
    return for_each_row(survey, buffer_string(sql), handle) && saw_every_table(survey);
}

static const struct table_query views_query = { VIEW_ROW,          "VIEWS", "TABLE_SCHEMA",
                                                "VIEW_DEFINITION", NULL,    NULL };

static void follow_view(struct survey *survey, const char *const *row, size_t field_count)
{
    if (field_count == 3 && row[0] != NULL && row[1] != NULL &&
        builder_wants(survey->builder, row[0], row[1]))
        builder_follow_view(survey->builder, row[2]);
}

/* Those in scope, those that their views read, and so on. */
static bool list_tables(struct survey *survey)
{
    const struct map *words = &survey->builder->of_views.words;
    size_t known = 0;

    do {
        known = words->count;
        if (!for_each_row(survey,
                          "SELECT TABLE_SCHEMA, TABLE_NAME FROM information_schema.TABLES "
                          "WHERE TABLE_SCHEMA NOT IN " SYSTEM_SCHEMAS,
                          take_table_name) ||
            (survey->tables.seen.count > 0 && !read_tables_view(survey, &views_query, follow_view)))
            return false;
    } while (words->count > known);
    return true;
}

#define INDEX_FIELDS(ignored)                                                                  \
    "INDEX_NAME, INDEX_TYPE, NON_UNIQUE = 0, " ignored ", 0, 0, NULL, COLUMN_NAME, SUB_PART, " \
    "COLLATION = 'D', SEQ_IN_INDEX"

static const char *index_fields(const struct survey *survey)
{
    if (!survey->mariadb)
        return INDEX_FIELDS("IS_VISIBLE = 'NO'");
    if (survey->builder->catalog->contents.version >= MARIADB_WITH_IGNORED_INDEXES)
        return INDEX_FIELDS("IGNORED = 'YES'");
    return INDEX_FIELDS("0");
}

static bool read_tables(struct survey *survey)
{
    const struct table_query queries[] = {
        { TABLE_ROW, "TABLES", "TABLE_SCHEMA",
          "TABLE_TYPE = 'VIEW', ENGINE, TABLE_COLLATION, TABLE_COMMENT", NULL, NULL },
        views_query,
        { COLUMN_ROW, "COLUMNS", "TABLE_SCHEMA",
          "ORDINAL_POSITION, COLUMN_NAME, DATA_TYPE, COLUMN_TYPE, CHARACTER_SET_NAME, "
          "COLLATION_NAME, COLUMN_DEFAULT, EXTRA, GENERATION_EXPRESSION, COLUMN_COMMENT, "
          "CHARACTER_MAXIMUM_LENGTH, CHARACTER_OCTET_LENGTH, NUMERIC_PRECISION, NUMERIC_SCALE, "
          "DATETIME_PRECISION, IS_NULLABLE = 'YES', EXTRA LIKE '%INVISIBLE%', "
          "EXTRA LIKE '%VIRTUAL GENERATED%' OR EXTRA LIKE '%STORED GENERATED%'",
          NULL, "ORDINAL_POSITION" },
        { INDEX_ROW, "STATISTICS", "TABLE_SCHEMA", index_fields(survey), NULL,
          "SEQ_IN_INDEX, INDEX_NAME <> 'PRIMARY', NON_UNIQUE, INDEX_NAME" },
        { FOREIGN_KEY_ROW, "KEY_COLUMN_USAGE", "TABLE_SCHEMA",
          "CONSTRAINT_NAME, REFERENCED_TABLE_SCHEMA, REFERENCED_TABLE_NAME, COLUMN_NAME, "
          "REFERENCED_COLUMN_NAME",
          "REFERENCED_TABLE_NAME IS NOT NULL", "ORDINAL_POSITION, CONSTRAINT_NAME" },
        { KEY_RULES_ROW, "REFERENTIAL_CONSTRAINTS", "CONSTRAINT_SCHEMA",
          "CONSTRAINT_NAME, UNIQUE_CONSTRAINT_NAME, UPDATE_RULE, DELETE_RULE", NULL, NULL },
    };

    if (!list_tables(survey))
        return false;
    for (size_t i = 0; i < COUNT_OF(queries) && survey->tables.seen.count > 0; i++) {
        if (!read_tables_view(survey, &queries[i], add_to_catalog))
            return false;
    }
    return true;
}

static const char *collations_query(const struct survey *survey)
{
    if (survey->mariadb &&
        survey->builder->catalog->contents.version >= MARIADB_WITH_SHARED_COLLATIONS)
        return "SELECT FULL_COLLATION_NAME, CHARACTER_SET_NAME, ID, IS_DEFAULT = 'Yes' "
               "FROM information_schema.COLLATION_CHARACTER_SET_APPLICABILITY";
    return "SELECT COLLATION_NAME, CHARACTER_SET_NAME, ID, IS_DEFAULT = 'Yes' "
           "FROM information_schema.COLLATIONS";
}

/* Replication positions would make each catalog differ from the last. */
static void take_variable(struct survey *survey, const char *const *row, size_t field_count)
{
    static const char *const positions[] = {
        "gtid_binlog_pos", "gtid_binlog_state", "gtid_current_pos", "gtid_slave_pos",
        "gtid_executed",   "gtid_owned",        "gtid_purged",      "wsrep_start_position",
    };

    for (size_t i = 0; i < COUNT_OF(positions); i++) {
        if (text_equal(text_of(row[0]), text_of(positions[i])))
            return;
    }
    builder_add(survey->builder, VARIABLE_ROW, row, field_count);
}

static bool read_everything(struct survey *survey)
{
    /* MariaDB lists only 64 warnings by default; on MySQL, asking for more takes a privilege. */
    return (!survey->mariadb || mysql_query(survey->mysql, "SET max_error_count = 65535") == 0) &&
           for_each_row(survey, "SHOW GLOBAL VARIABLES", take_variable) &&
           for_each_row(survey, "SHOW GRANTS", take_grant) &&
           read_rows(survey, COLLATION_ROW, collations_query(survey)) &&
           read_rows(survey, SCHEMA_ROW,
                     "SELECT SCHEMA_NAME, DEFAULT_CHARACTER_SET_NAME, DEFAULT_COLLATION_NAME "
                     "FROM information_schema.SCHEMATA WHERE SCHEMA_NAME NOT IN " SYSTEM_SCHEMAS) &&
           read_tables(survey);
}

static bool read_from_session(struct survey *survey, const char *host, struct rg_error *error)
{
    const struct rg_catalog *contents = &survey->builder->catalog->contents;
    bool identified = for_each_row(survey, "SELECT VERSION()", take_version);

    if (survey->builder->failed)
        return error_out_of_memory(error);
    if (identified && contents->version < (survey->mariadb ? OLDEST_MARIADB : OLDEST_MYSQL))
        return error_set(error, RG_UNAVAILABLE,
                         "%s has version %s, but MariaDB 10.4 or MySQL 8.0.14 is the least", host,
                         contents->version_text);
    if (identified && read_everything(survey))
        return true;
    if (survey->sql.failed)
        return error_out_of_memory(error);
    return error_set(error, RG_UNAVAILABLE, "%s: cannot read the catalog: %s", host,
                     survey->skipped_table ? "a table is locked while its definition changes"
                                           : mysql_error(survey->mysql));
}

bool read_server_catalog(struct builder *builder, struct rg_error *error)
{
    const struct datasource_settings *datasource = builder->request->datasource;
    const struct address *host = &datasource->hosts[builder->catalog->host];
    struct survey survey = {
        .builder = builder,
        .mysql = upstream_login_with_timeout(datasource, host, REPLY_TIMEOUT_S, error),
        .schemas.seen.arena = &builder->scratch,
        .tables.seen.arena = &builder->scratch,
    };

    if (survey.mysql == NULL)
        return false;
    builder_set_connected(builder, true);

    bool read = read_from_session(&survey, host->text, error);
    mysql_close(survey.mysql);
    buffer_free(&survey.schemas.sql);
    buffer_free(&survey.tables.sql);
    buffer_free(&survey.sql);
    return read;
}
