#include "common/information_schema.h"

static const struct information_column character_sets[] = {
    { "CHARACTER_SET_NAME", INFO_TEXT },
    { "DEFAULT_COLLATE_NAME", INFO_TEXT },
    { "DESCRIPTION", INFO_TEXT },
    { "MAXLEN", INFO_NUMBER },
};

static const struct information_column check_constraints[] = {
    { "CONSTRAINT_CATALOG", INFO_TEXT }, { "CONSTRAINT_SCHEMA", INFO_TEXT },
    { "TABLE_NAME", INFO_MARIADB },      { "CONSTRAINT_NAME", INFO_LOWERED },
    { "LEVEL", INFO_MARIADB },           { "CHECK_CLAUSE", INFO_TEXT },
};

static const struct information_column collations[] = {
    { "COLLATION_NAME", INFO_TEXT }, { "CHARACTER_SET_NAME", INFO_TEXT },
    { "ID", INFO_NUMBER },           { "IS_DEFAULT", INFO_TEXT },
    { "IS_COMPILED", INFO_TEXT },    { "SORTLEN", INFO_NUMBER },
    { "PAD_ATTRIBUTE", INFO_MYSQL },
};

static const struct information_column applicability[] = {
    { "COLLATION_NAME", INFO_INDEXED },      { "CHARACTER_SET_NAME", INFO_TEXT },
    { "FULL_COLLATION_NAME", INFO_MARIADB }, { "ID", INFO_NUMBER | INFO_MARIADB },
    { "IS_DEFAULT", INFO_MARIADB },
};

static const struct information_column columns[] = {
    { "TABLE_CATALOG", INFO_EXACT },
    { "TABLE_SCHEMA", INFO_NAME },
    { "TABLE_NAME", INFO_NAME | INFO_INDEXED },
    { "COLUMN_NAME", INFO_LOWERED },
    { "ORDINAL_POSITION", INFO_NUMBER },
    { "COLUMN_DEFAULT", INFO_EXACT },
    { "IS_NULLABLE", INFO_TEXT },
    { "DATA_TYPE", INFO_EXACT },
    { "CHARACTER_MAXIMUM_LENGTH", INFO_NUMBER },
    { "CHARACTER_OCTET_LENGTH", INFO_NUMBER },
    { "NUMERIC_PRECISION", INFO_NUMBER },
    { "NUMERIC_SCALE", INFO_NUMBER },
    { "DATETIME_PRECISION", INFO_NUMBER },
    { "CHARACTER_SET_NAME", INFO_TEXT },
    { "COLLATION_NAME", INFO_TEXT },
    { "COLUMN_TYPE", INFO_EXACT },
    { "COLUMN_KEY", INFO_EXACT },
    { "EXTRA", INFO_TEXT },
    { "PRIVILEGES", INFO_TEXT },
    { "COLUMN_COMMENT", INFO_EXACT },
    { "IS_GENERATED", INFO_MARIADB },
    { "GENERATION_EXPRESSION", INFO_EXACT },
    { "SRS_ID", INFO_NUMBER | INFO_MYSQL },
    { "SHOWN_DEFAULT", INFO_EXACT | INFO_PRIVATE },
};

static const struct information_column column_privileges[] = {
    { "GRANTEE", INFO_TEXT },      { "TABLE_CATALOG", INFO_TEXT },  { "TABLE_SCHEMA", INFO_TEXT },
    { "TABLE_NAME", INFO_TEXT },   { "COLUMN_NAME", INFO_LOWERED }, { "PRIVILEGE_TYPE", INFO_TEXT },
    { "IS_GRANTABLE", INFO_TEXT },
};

static const struct information_column events[] = {
    { "EVENT_CATALOG", INFO_TEXT },
    { "EVENT_SCHEMA", INFO_TEXT },
    { "EVENT_NAME", INFO_TEXT },
    { "DEFINER", INFO_TEXT },
    { "TIME_ZONE", INFO_TEXT },
    { "EVENT_BODY", INFO_TEXT },
    { "EVENT_DEFINITION", INFO_TEXT },
    { "EVENT_TYPE", INFO_TEXT },
    { "EXECUTE_AT", INFO_TEXT },
    { "INTERVAL_VALUE", INFO_TEXT },
    { "INTERVAL_FIELD", INFO_TEXT },
    { "SQL_MODE", INFO_TEXT },
    { "STARTS", INFO_TEXT },
    { "ENDS", INFO_TEXT },
    { "STATUS", INFO_TEXT },
    { "ON_COMPLETION", INFO_TEXT },
    { "CREATED", INFO_TEXT },
    { "LAST_ALTERED", INFO_TEXT },
    { "LAST_EXECUTED", INFO_TEXT },
    { "EVENT_COMMENT", INFO_TEXT },
    { "ORIGINATOR", INFO_NUMBER },
    { "CHARACTER_SET_CLIENT", INFO_TEXT },
    { "COLLATION_CONNECTION", INFO_TEXT },
    { "DATABASE_COLLATION", INFO_TEXT },
};

static const struct information_column key_column_usage[] = {
    { "CONSTRAINT_CATALOG", INFO_EXACT },
    { "CONSTRAINT_SCHEMA", INFO_NAME },
    { "CONSTRAINT_NAME", INFO_LOWERED },
    { "TABLE_CATALOG", INFO_EXACT },
    { "TABLE_SCHEMA", INFO_NAME },
    { "TABLE_NAME", INFO_NAME | INFO_INDEXED },
    { "COLUMN_NAME", INFO_LOWERED },
    { "ORDINAL_POSITION", INFO_NUMBER },
    { "POSITION_IN_UNIQUE_CONSTRAINT", INFO_NUMBER },
    { "REFERENCED_TABLE_SCHEMA", INFO_NAME },
    { "REFERENCED_TABLE_NAME", INFO_NAME | INFO_INDEXED },
    { "REFERENCED_COLUMN_NAME", INFO_LOWERED },
};

static const struct information_column parameters[] = {
    { "SPECIFIC_CATALOG", INFO_TEXT },
    { "SPECIFIC_SCHEMA", INFO_TEXT },
    { "SPECIFIC_NAME", INFO_TEXT },
    { "ORDINAL_POSITION", INFO_NUMBER },
    { "PARAMETER_MODE", INFO_TEXT },
    { "PARAMETER_NAME", INFO_TEXT },
    { "DATA_TYPE", INFO_TEXT },
    { "CHARACTER_MAXIMUM_LENGTH", INFO_NUMBER },
    { "CHARACTER_OCTET_LENGTH", INFO_NUMBER },
    { "NUMERIC_PRECISION", INFO_NUMBER },
    { "NUMERIC_SCALE", INFO_NUMBER },
    { "DATETIME_PRECISION", INFO_NUMBER },
    { "CHARACTER_SET_NAME", INFO_TEXT },
    { "COLLATION_NAME", INFO_TEXT },
    { "DTD_IDENTIFIER", INFO_TEXT },
    { "ROUTINE_TYPE", INFO_TEXT },
};

static const struct information_column partitions[] = {
    { "TABLE_CATALOG", INFO_TEXT },
    { "TABLE_SCHEMA", INFO_TEXT },
    { "TABLE_NAME", INFO_TEXT },
    { "PARTITION_NAME", INFO_TEXT },
    { "SUBPARTITION_NAME", INFO_TEXT },
    { "PARTITION_ORDINAL_POSITION", INFO_NUMBER },
    { "SUBPARTITION_ORDINAL_POSITION", INFO_NUMBER },
    { "PARTITION_METHOD", INFO_TEXT },
    { "SUBPARTITION_METHOD", INFO_TEXT },
    { "PARTITION_EXPRESSION", INFO_TEXT },
    { "SUBPARTITION_EXPRESSION", INFO_TEXT },
    { "PARTITION_DESCRIPTION", INFO_TEXT },
    { "TABLE_ROWS", INFO_NUMBER },
    { "AVG_ROW_LENGTH", INFO_NUMBER },
    { "DATA_LENGTH", INFO_NUMBER },
    { "MAX_DATA_LENGTH", INFO_NUMBER },
    { "INDEX_LENGTH", INFO_NUMBER },
    { "DATA_FREE", INFO_NUMBER },
    { "CREATE_TIME", INFO_TEXT },
    { "UPDATE_TIME", INFO_TEXT },
    { "CHECK_TIME", INFO_TEXT },
    { "CHECKSUM", INFO_NUMBER },
    { "PARTITION_COMMENT", INFO_TEXT },
    { "NODEGROUP", INFO_TEXT },
    { "TABLESPACE_NAME", INFO_TEXT },
};

static const struct information_column referential_constraints[] = {
    { "CONSTRAINT_CATALOG", INFO_EXACT },
    { "CONSTRAINT_SCHEMA", INFO_NAME },
    { "CONSTRAINT_NAME", INFO_LOWERED | INFO_INDEXED },
    { "UNIQUE_CONSTRAINT_CATALOG", INFO_EXACT },
    { "UNIQUE_CONSTRAINT_SCHEMA", INFO_NAME },
    { "UNIQUE_CONSTRAINT_NAME", INFO_LOWERED },
    { "MATCH_OPTION", INFO_EXACT },
    { "UPDATE_RULE", INFO_EXACT },
    { "DELETE_RULE", INFO_EXACT },
    { "TABLE_NAME", INFO_NAME | INFO_INDEXED },
    { "REFERENCED_TABLE_NAME", INFO_NAME },
};

static const struct information_column routines[] = {
    { "SPECIFIC_NAME", INFO_TEXT },
    { "ROUTINE_CATALOG", INFO_TEXT },
    { "ROUTINE_SCHEMA", INFO_TEXT },
    { "ROUTINE_NAME", INFO_TEXT },
    { "ROUTINE_TYPE", INFO_TEXT },
    { "DATA_TYPE", INFO_TEXT },
    { "CHARACTER_MAXIMUM_LENGTH", INFO_NUMBER },
    { "CHARACTER_OCTET_LENGTH", INFO_NUMBER },
    { "NUMERIC_PRECISION", INFO_NUMBER },
    { "NUMERIC_SCALE", INFO_NUMBER },
    { "DATETIME_PRECISION", INFO_NUMBER },
    { "CHARACTER_SET_NAME", INFO_TEXT },
    { "COLLATION_NAME", INFO_TEXT },
    { "DTD_IDENTIFIER", INFO_TEXT },
    { "ROUTINE_BODY", INFO_TEXT },
    { "ROUTINE_DEFINITION", INFO_TEXT },
    { "EXTERNAL_NAME", INFO_TEXT },
    { "EXTERNAL_LANGUAGE", INFO_TEXT },
    { "PARAMETER_STYLE", INFO_TEXT },
    { "IS_DETERMINISTIC", INFO_TEXT },
    { "SQL_DATA_ACCESS", INFO_TEXT },
    { "SQL_PATH", INFO_TEXT },
    { "SECURITY_TYPE", INFO_TEXT },
    { "CREATED", INFO_TEXT },
    { "LAST_ALTERED", INFO_TEXT },
    { "SQL_MODE", INFO_TEXT },
    { "ROUTINE_COMMENT", INFO_TEXT },
    { "DEFINER", INFO_TEXT },
    { "CHARACTER_SET_CLIENT", INFO_TEXT },
    { "COLLATION_CONNECTION", INFO_TEXT },
    { "DATABASE_COLLATION", INFO_TEXT },
};

static const struct information_column schemata[] = {
    { "CATALOG_NAME", INFO_EXACT },
    { "SCHEMA_NAME", INFO_NAME },
    { "DEFAULT_CHARACTER_SET_NAME", INFO_TEXT },
    { "DEFAULT_COLLATION_NAME", INFO_TEXT },
    { "SQL_PATH", INFO_TEXT },
    { "SCHEMA_COMMENT", INFO_MARIADB },
    { "DEFAULT_ENCRYPTION", INFO_EXACT | INFO_MYSQL },
};

static const struct information_column statistics[] = {
    { "TABLE_CATALOG", INFO_EXACT },
    { "TABLE_SCHEMA", INFO_NAME },
    { "TABLE_NAME", INFO_NAME | INFO_INDEXED },
    { "NON_UNIQUE", INFO_NUMBER },
    { "INDEX_SCHEMA", INFO_NAME },
    { "INDEX_NAME", INFO_LOWERED },
    { "SEQ_IN_INDEX", INFO_NUMBER },
    { "COLUMN_NAME", INFO_LOWERED },
    { "COLLATION", INFO_TEXT },
    { "CARDINALITY", INFO_NUMBER },
    { "SUB_PART", INFO_NUMBER },
    { "PACKED", INFO_TEXT },
    { "NULLABLE", INFO_TEXT },
    { "INDEX_TYPE", INFO_EXACT },
    { "COMMENT", INFO_TEXT },
    { "INDEX_COMMENT", INFO_EXACT },
    { "IGNORED", INFO_MARIADB },
    { "IS_VISIBLE", INFO_MYSQL },
    { "EXPRESSION", INFO_EXACT | INFO_MYSQL },
};

static const struct information_column tables[] = {
    { "TABLE_CATALOG", INFO_EXACT },
    { "TABLE_SCHEMA", INFO_NAME },
    { "TABLE_NAME", INFO_NAME | INFO_INDEXED },
    { "TABLE_TYPE", INFO_EXACT },
    { "ENGINE", INFO_TEXT },
    { "VERSION", INFO_NUMBER },
    { "ROW_FORMAT", INFO_EXACT },
    { "TABLE_ROWS", INFO_NUMBER },
    { "AVG_ROW_LENGTH", INFO_NUMBER },
    { "DATA_LENGTH", INFO_NUMBER },
    { "MAX_DATA_LENGTH", INFO_NUMBER },
    { "INDEX_LENGTH", INFO_NUMBER },
    { "DATA_FREE", INFO_NUMBER },
    { "AUTO_INCREMENT", INFO_NUMBER },
    { "CREATE_TIME", INFO_TEXT },
    { "UPDATE_TIME", INFO_TEXT },
    { "CHECK_TIME", INFO_TEXT },
    { "TABLE_COLLATION", INFO_TEXT },
    { "CHECKSUM", INFO_NUMBER },
    { "CREATE_OPTIONS", INFO_TEXT },
    { "TABLE_COMMENT", INFO_TEXT },
    { "MAX_INDEX_LENGTH", INFO_NUMBER | INFO_MARIADB },
    { "TEMPORARY", INFO_MARIADB },
};

static const struct information_column table_constraints[] = {
    { "CONSTRAINT_CATALOG", INFO_EXACT },       { "CONSTRAINT_SCHEMA", INFO_NAME },
    { "CONSTRAINT_NAME", INFO_LOWERED },        { "TABLE_SCHEMA", INFO_NAME },
    { "TABLE_NAME", INFO_NAME | INFO_INDEXED }, { "CONSTRAINT_TYPE", INFO_EXACT },
    { "ENFORCED", INFO_EXACT | INFO_MYSQL },
};

static const struct information_column table_privileges[] = {
    { "GRANTEE", INFO_TEXT },    { "TABLE_CATALOG", INFO_TEXT },  { "TABLE_SCHEMA", INFO_TEXT },
    { "TABLE_NAME", INFO_TEXT }, { "PRIVILEGE_TYPE", INFO_TEXT }, { "IS_GRANTABLE", INFO_TEXT },
};

static const struct information_column triggers[] = {
    { "TRIGGER_CATALOG", INFO_TEXT },
    { "TRIGGER_SCHEMA", INFO_TEXT },
    { "TRIGGER_NAME", INFO_TEXT },
    { "EVENT_MANIPULATION", INFO_TEXT },
    { "EVENT_OBJECT_CATALOG", INFO_TEXT },
    { "EVENT_OBJECT_SCHEMA", INFO_TEXT },
    { "EVENT_OBJECT_TABLE", INFO_TEXT },
    { "ACTION_ORDER", INFO_NUMBER },
    { "ACTION_CONDITION", INFO_TEXT },
    { "ACTION_STATEMENT", INFO_TEXT },
    { "ACTION_ORIENTATION", INFO_TEXT },
    { "ACTION_TIMING", INFO_TEXT },
    { "ACTION_REFERENCE_OLD_TABLE", INFO_TEXT },
    { "ACTION_REFERENCE_NEW_TABLE", INFO_TEXT },
    { "ACTION_REFERENCE_OLD_ROW", INFO_TEXT },
    { "ACTION_REFERENCE_NEW_ROW", INFO_TEXT },
    { "CREATED", INFO_TEXT },
    { "SQL_MODE", INFO_TEXT },
    { "DEFINER", INFO_TEXT },
    { "CHARACTER_SET_CLIENT", INFO_TEXT },
    { "COLLATION_CONNECTION", INFO_TEXT },
    { "DATABASE_COLLATION", INFO_TEXT },
};

static const struct information_column views[] = {
    { "TABLE_CATALOG", INFO_EXACT },
    { "TABLE_SCHEMA", INFO_NAME },
    { "TABLE_NAME", INFO_NAME },
    { "VIEW_DEFINITION", INFO_EXACT },
    { "CHECK_OPTION", INFO_EXACT },
    { "IS_UPDATABLE", INFO_EXACT },
    { "DEFINER", INFO_EXACT },
    { "SECURITY_TYPE", INFO_EXACT },
    { "CHARACTER_SET_CLIENT", INFO_TEXT },
    { "COLLATION_CONNECTION", INFO_TEXT },
    { "ALGORITHM", INFO_MARIADB },
};

#define TABLE(name, columns)             \
    {                                    \
        name, columns, COUNT_OF(columns) \
    }

static const struct information_table all_tables[] = {
    TABLE("CHARACTER_SETS", character_sets),
    TABLE("CHECK_CONSTRAINTS", check_constraints),
    TABLE("COLLATIONS", collations),
    TABLE("COLLATION_CHARACTER_SET_APPLICABILITY", applicability),
    TABLE("COLUMNS", columns),
    TABLE("COLUMN_PRIVILEGES", column_privileges),
    TABLE("EVENTS", events),
    TABLE("KEY_COLUMN_USAGE", key_column_usage),
    TABLE("PARAMETERS", parameters),
    TABLE("PARTITIONS", partitions),
    TABLE("REFERENTIAL_CONSTRAINTS", referential_constraints),
    TABLE("ROUTINES", routines),
    TABLE("SCHEMATA", schemata),
    TABLE("STATISTICS", statistics),
    TABLE("TABLES", tables),
    TABLE("TABLE_CONSTRAINTS", table_constraints),
    TABLE("TABLE_PRIVILEGES", table_privileges),
    TABLE("TRIGGERS", triggers),
    TABLE("VIEWS", views),
};

const struct information_table *information_tables(size_t *count)
{
    *count = COUNT_OF(all_tables);
    return all_tables;
}

const struct information_table *information_find_table(struct rg_text name)
{
    for (size_t i = 0; i < COUNT_OF(all_tables); i++) {
        if (text_equal_ignoring_case(text_of(all_tables[i].name), name))
            return &all_tables[i];
    }
    return NULL;
}

bool information_flavor_has(enum rg_flavor flavor, unsigned traits)
{
    return (traits & (flavor == RG_MARIADB ? INFO_MYSQL : INFO_MARIADB)) == 0;
}

const char *information_collation_name(enum information_collation collation)
{
    static const char *const names[] = {
        [INFO_COLLATE_GENERAL] = "utf8mb3_general_ci",
        [INFO_COLLATE_LOWERED] = "utf8mb3_tolower_ci",
        [INFO_COLLATE_EXACT] = "utf8mb3_bin",
        [INFO_COLLATE_BYTES] = "binary",
    };

    return names[collation];
}

enum information_collation information_collation_of(const struct rg_catalog *catalog,
                                                    unsigned traits)
{
    if (catalog->flavor != RG_MYSQL)
        return INFO_COLLATE_GENERAL;
    if ((traits & INFO_EXACT) || ((traits & INFO_NAME) && catalog->lower_case_table_names == 0))
        return INFO_COLLATE_EXACT;
    return traits & (INFO_NAME | INFO_LOWERED) ? INFO_COLLATE_LOWERED : INFO_COLLATE_GENERAL;
}

bool information_is_looked_up(const struct rg_catalog *catalog, const char *column)
{
    return catalog->flavor == RG_MARIADB && catalog->lower_case_table_names == 0 &&
           (strcmp(column, "TABLE_NAME") == 0 || strcmp(column, "TABLE_SCHEMA") == 0 ||
            strcmp(column, "SCHEMA_NAME") == 0 || strcmp(column, "CONSTRAINT_SCHEMA") == 0);
}

struct rg_column plain_column(const char *type)
{
    return (struct rg_column){
        .data_type = type,
        .column_type = type,
        .extra = "",
        .comment = "",
        .character_length = -1,
        .octet_length = -1,
        .numeric_precision = -1,
        .numeric_scale = -1,
        .datetime_precision = -1,
        .nullable = true,
    };
}

struct rg_column information_describe_column(const struct information_column *column,
                                             const struct rg_catalog *catalog)
{
    struct rg_column described = plain_column(column->traits & INFO_NUMBER ? "bigint" : "text");

    described.name = column->name;
    if (!(column->traits & INFO_NUMBER)) {
        described.charset = INFORMATION_CHARSET;
        described.collation =
            information_collation_name(information_collation_of(catalog, column->traits));
    }
    return described;
}

struct rg_table *information_describe(const struct information_table *table,
                                      const struct rg_catalog *catalog, struct arena *arena)
{
    struct rg_table *described = ARENA_NEW(arena, struct rg_table);
    struct rg_column *visible = ARENA_ARRAY(arena, struct rg_column, table->column_count);

    if (described == NULL || visible == NULL)
        return NULL;
    *described = (struct rg_table){
        .schema = INFORMATION_SCHEMA,
        .name = table->name,
        .comment = "",
        .columns = visible,
        .is_view = true,
    };
    for (size_t i = 0; i < table->column_count; i++) {
        const struct information_column *column = &table->columns[i];

        if (!(column->traits & INFO_PRIVATE) &&
            information_flavor_has(catalog->flavor, column->traits))
            visible[described->column_count++] = information_describe_column(column, catalog);
    }
    return described;
}
