/* layouts.h: the columns of each SHOW statement, as a view of information_schema. */
#ifndef PLUGIN_METADATA_LAYOUTS_H
#define PLUGIN_METADATA_LAYOUTS_H

#include "common/information_schema.h"

enum layout_name {
    SHOW_CHARACTER_SET,
    SHOW_COLLATION,
    SHOW_COLUMNS,
    SHOW_CREATE_DATABASE,
    SHOW_CREATE_TABLE,
    SHOW_CREATE_VIEW,
    SHOW_DATABASES,
    SHOW_EVENTS,
    SHOW_INDEX,
    SHOW_ROUTINE_STATUS,
    SHOW_TABLES,
    SHOW_TABLE_STATUS,
    SHOW_TRIGGERS,
};

enum field_form {
    FIELD_ALWAYS,
    FIELD_IF_FULL,
    FIELD_MATCHED,    /* LIKE applies to it */
    FIELD_TITLED,     /* the same, and the label tells of the schema and the pattern */
    FIELD_DEFINITION, /* `column` is the function that gives the row's CREATE statement */
    FIELD_CONSTANT,   /* `column` is the value */
};

struct field {
    const char *label;
    const char *column; /* if the flavour lacks it, the field is left out */
    enum field_form form;
};

struct layout {
    const char *table;
    const char *schema_column;  /* or NULL */
    const struct field *fields; /* up to one without a label */
};

const struct layout *find_layout(enum layout_name name);

#endif
