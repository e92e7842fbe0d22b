#include "plugin/metadata/layouts.h"

static const struct field character_set_fields[] = {
    { "Charset", "CHARACTER_SET_NAME", FIELD_MATCHED },
    { "Description", "DESCRIPTION", FIELD_ALWAYS },
    { "Default collation", "DEFAULT_COLLATE_NAME", FIELD_ALWAYS },
    { "Maxlen", "MAXLEN", FIELD_ALWAYS },
    { 0 },
};

static const struct field collation_fields[] = {
    { "Collation", "COLLATION_NAME", FIELD_MATCHED },
    { "Charset", "CHARACTER_SET_NAME", FIELD_ALWAYS },
    { "Id", "ID", FIELD_ALWAYS },
    { "Default", "IS_DEFAULT", FIELD_ALWAYS },
    { "Compiled", "IS_COMPILED", FIELD_ALWAYS },
    { "Sortlen", "SORTLEN", FIELD_ALWAYS },
    { "Pad_attribute", "PAD_ATTRIBUTE", FIELD_ALWAYS },
    { 0 },
};

static const struct field columns_fields[] = {
    { "Field", "COLUMN_NAME", FIELD_MATCHED },
    { "Type", "COLUMN_TYPE", FIELD_ALWAYS },
    { "Collation", "COLLATION_NAME", FIELD_IF_FULL },
    { "Null", "IS_NULLABLE", FIELD_ALWAYS },
    { "Key", "COLUMN_KEY", FIELD_ALWAYS },
    { "Default", "SHOWN_DEFAULT", FIELD_ALWAYS },
    { "Extra", "EXTRA", FIELD_ALWAYS },
    { "Privileges", "PRIVILEGES", FIELD_IF_FULL },
    { "Comment", "COLUMN_COMMENT", FIELD_IF_FULL },
    { 0 },
};

static const struct field create_database_fields[] = {
    { "Database", "SCHEMA_NAME", FIELD_ALWAYS },
    { "Create Database", "schema_definition", FIELD_DEFINITION },
    { 0 },
};

static const struct field create_table_fields[] = {
    { "Table", "TABLE_NAME", FIELD_ALWAYS },
    { "Create Table", "table_definition", FIELD_DEFINITION },
    { 0 },
};

static const struct field create_view_fields[] = {
    { "View", "TABLE_NAME", FIELD_ALWAYS },
    { "Create View", "table_definition", FIELD_DEFINITION },
    { "character_set_client", DEFAULT_CHARSET, FIELD_CONSTANT },
    { "collation_connection", DEFAULT_COLLATION, FIELD_CONSTANT },
    { 0 },
};

static const struct field databases_fields[] = {
    { "Database", "SCHEMA_NAME", FIELD_TITLED },
    { 0 },
};

static const struct field events_fields[] = {
    { "Db", "EVENT_SCHEMA", FIELD_ALWAYS },
    { "Name", "EVENT_NAME", FIELD_MATCHED },
    { "Definer", "DEFINER", FIELD_ALWAYS },
    { "Time zone", "TIME_ZONE", FIELD_ALWAYS },
    { "Type", "EVENT_TYPE", FIELD_ALWAYS },
    { "Execute at", "EXECUTE_AT", FIELD_ALWAYS },
    { "Interval value", "INTERVAL_VALUE", FIELD_ALWAYS },
    { "Interval field", "INTERVAL_FIELD", FIELD_ALWAYS },
    { "Starts", "STARTS", FIELD_ALWAYS },
    { "Ends", "ENDS", FIELD_ALWAYS },
    { "Status", "STATUS", FIELD_ALWAYS },
    { "Originator", "ORIGINATOR", FIELD_ALWAYS },
    { "character_set_client", "CHARACTER_SET_CLIENT", FIELD_ALWAYS },
    { "collation_connection", "COLLATION_CONNECTION", FIELD_ALWAYS },
    { "Database Collation", "DATABASE_COLLATION", FIELD_ALWAYS },
    { 0 },
};

static const struct field index_fields[] = {
    { "Table", "TABLE_NAME", FIELD_ALWAYS },
    { "Non_unique", "NON_UNIQUE", FIELD_ALWAYS },
    { "Key_name", "INDEX_NAME", FIELD_ALWAYS },
    { "Seq_in_index", "SEQ_IN_INDEX", FIELD_ALWAYS },
    { "Column_name", "COLUMN_NAME", FIELD_ALWAYS },
    { "Collation", "COLLATION", FIELD_ALWAYS },
    { "Cardinality", "CARDINALITY", FIELD_ALWAYS },
    { "Sub_part", "SUB_PART", FIELD_ALWAYS },
    { "Packed", "PACKED", FIELD_ALWAYS },
    { "Null", "NULLABLE", FIELD_ALWAYS },
    { "Index_type", "INDEX_TYPE", FIELD_ALWAYS },
    { "Comment", "COMMENT", FIELD_ALWAYS },
    { "Index_comment", "INDEX_COMMENT", FIELD_ALWAYS },
    { "Ignored", "IGNORED", FIELD_ALWAYS },
    { "Visible", "IS_VISIBLE", FIELD_ALWAYS },
    { "Expression", "EXPRESSION", FIELD_ALWAYS },
    { 0 },
};

static const struct field routine_status_fields[] = {
    { "Db", "ROUTINE_SCHEMA", FIELD_ALWAYS },
    { "Name", "ROUTINE_NAME", FIELD_MATCHED },
    { "Type", "ROUTINE_TYPE", FIELD_ALWAYS },
    { "Definer", "DEFINER", FIELD_ALWAYS },
    { "Modified", "LAST_ALTERED", FIELD_ALWAYS },
    { "Created", "CREATED", FIELD_ALWAYS },
    { "Security_type", "SECURITY_TYPE", FIELD_ALWAYS },
    { "Comment", "ROUTINE_COMMENT", FIELD_ALWAYS },
    { "character_set_client", "CHARACTER_SET_CLIENT", FIELD_ALWAYS },
    { "collation_connection", "COLLATION_CONNECTION", FIELD_ALWAYS },
    { "Database Collation", "DATABASE_COLLATION", FIELD_ALWAYS },
    { 0 },
};

static const struct field tables_fields[] = {
    { "Tables_in_", "TABLE_NAME", FIELD_TITLED },
    { "Table_type", "TABLE_TYPE", FIELD_IF_FULL },
    { 0 },
};

static const struct field table_status_fields[] = {
    { "Name", "TABLE_NAME", FIELD_MATCHED },
    { "Engine", "ENGINE", FIELD_ALWAYS },
    { "Version", "VERSION", FIELD_ALWAYS },
    { "Row_format", "ROW_FORMAT", FIELD_ALWAYS },
    { "Rows", "TABLE_ROWS", FIELD_ALWAYS },
    { "Avg_row_length", "AVG_ROW_LENGTH", FIELD_ALWAYS },
    { "Data_length", "DATA_LENGTH", FIELD_ALWAYS },
    { "Max_data_length", "MAX_DATA_LENGTH", FIELD_ALWAYS },
    { "Index_length", "INDEX_LENGTH", FIELD_ALWAYS },
    { "Data_free", "DATA_FREE", FIELD_ALWAYS },
    { "Auto_increment", "AUTO_INCREMENT", FIELD_ALWAYS },
    { "Create_time", "CREATE_TIME", FIELD_ALWAYS },
    { "Update_time", "UPDATE_TIME", FIELD_ALWAYS },
    { "Check_time", "CHECK_TIME", FIELD_ALWAYS },
    { "Collation", "TABLE_COLLATION", FIELD_ALWAYS },
    { "Checksum", "CHECKSUM", FIELD_ALWAYS },
    { "Create_options", "CREATE_OPTIONS", FIELD_ALWAYS },
    { "Comment", "TABLE_COMMENT", FIELD_ALWAYS },
    { "Max_index_length", "MAX_INDEX_LENGTH", FIELD_ALWAYS },
    { "Temporary", "TEMPORARY", FIELD_ALWAYS },
    { 0 },
};

static const struct field triggers_fields[] = {
    { "Trigger", "TRIGGER_NAME", FIELD_ALWAYS },
    { "Event", "EVENT_MANIPULATION", FIELD_ALWAYS },
    { "Table", "EVENT_OBJECT_TABLE", FIELD_MATCHED },
    { "Statement", "ACTION_STATEMENT", FIELD_ALWAYS },
    { "Timing", "ACTION_TIMING", FIELD_ALWAYS },
    { "Created", "CREATED", FIELD_ALWAYS },
    { "sql_mode", "SQL_MODE", FIELD_ALWAYS },
    { "Definer", "DEFINER", FIELD_ALWAYS },
    { "character_set_client", "CHARACTER_SET_CLIENT", FIELD_ALWAYS },
    { "collation_connection", "COLLATION_CONNECTION", FIELD_ALWAYS },
    { "Database Collation", "DATABASE_COLLATION", FIELD_ALWAYS },
    { 0 },
};

const struct layout *find_layout(enum layout_name name)
{
    static const struct layout layouts[] = {
        [SHOW_CHARACTER_SET] = { "CHARACTER_SETS", NULL, character_set_fields },
        [SHOW_COLLATION] = { "COLLATIONS", NULL, collation_fields },
        [SHOW_COLUMNS] = { "COLUMNS", "TABLE_SCHEMA", columns_fields },
        [SHOW_CREATE_DATABASE] = { "SCHEMATA", "SCHEMA_NAME", create_database_fields },
        [SHOW_CREATE_TABLE] = { "TABLES", "TABLE_SCHEMA", create_table_fields },
        [SHOW_CREATE_VIEW] = { "TABLES", "TABLE_SCHEMA", create_view_fields },
        [SHOW_DATABASES] = { "SCHEMATA", NULL, databases_fields },
        [SHOW_EVENTS] = { "EVENTS", "EVENT_SCHEMA", events_fields },
        [SHOW_INDEX] = { "STATISTICS", "TABLE_SCHEMA", index_fields },
        [SHOW_ROUTINE_STATUS] = { "ROUTINES", NULL, routine_status_fields },
        [SHOW_TABLES] = { "TABLES", "TABLE_SCHEMA", tables_fields },
        [SHOW_TABLE_STATUS] = { "TABLES", "TABLE_SCHEMA", table_status_fields },
        [SHOW_TRIGGERS] = { "TRIGGERS", "TRIGGER_SCHEMA", triggers_fields },
    };

    return &layouts[name];
}
