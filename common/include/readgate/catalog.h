/* catalog.h: the shape of a database. Plain data; all text is UTF-8 and NUL-terminated. */
#ifndef READGATE_CATALOG_H
#define READGATE_CATALOG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum rg_flavor {
    RG_MARIADB,
    RG_MYSQL,
    RG_SQLITE,
};

enum rg_mask {
    RG_MASK_NONE,
    RG_MASK_REDACT,
    RG_MASK_NULL,
    RG_MASK_LAST4,
    RG_MASK_EMAIL,
    RG_MASK_HASH,
};

/* Fields hold what information_schema.COLUMNS holds; its NULL is NULL or -1 here. */
struct rg_column {
    const char *name;
    const char *data_type;   /* "varchar", in lower case; on SQLite the affinity */
    const char *column_type; /* "varchar(40)"; on SQLite the declared type */
    const char *charset;
    const char *collation;
    const char *default_value;
    const char *extra;
    const char *generation_expression;
    const char *comment;
    int64_t character_length;
    int64_t octet_length;
    int numeric_precision;
    int numeric_scale;
    int datetime_precision;
    bool nullable;
    bool invisible;    /* `*` leaves it out */
    bool generated;    /* computed from other columns */
    enum rg_mask mask; /* set only in a policy's visible catalog */
};

struct rg_index_part {
    const char *column;     /* NULL for an expression */
    unsigned prefix_length; /* 0 for the whole column */
    bool descending;
};

struct rg_index {
    const char *name; /* "PRIMARY" for the primary key, on SQLite too */
    const char *type; /* "BTREE", "HASH", "FULLTEXT" or "SPATIAL" */
    const struct rg_index_part *parts;
    size_t part_count;
    bool unique;
    bool primary;
    bool ignored; /* the optimizer does not use it, and a hint may not name it */
    bool partial; /* has a WHERE clause (SQLite) */
    /* Of SQLite's primary key: whether the table is WITHOUT ROWID, and the name that INDEXED BY
     * takes, which is NULL if the key is the rowid. */
    bool clustered;
    const char *sqlite_name;
    const char *stored_name; /* in a policy's visible catalog, if it has another name there */
};

struct rg_foreign_key {
    const char *name;
    const char *const *columns;
    const char *referenced_schema;
    const char *referenced_table;
    const char *referenced_index;
    const char *const *referenced_columns;
    size_t column_count;
    const char *on_update; /* "RESTRICT", "CASCADE" and so on */
    const char *on_delete;
};

struct rg_table {
    const char *schema;
    const char *name;
    const char *engine;
    const char *collation;
    const char *comment;
    const char *definition; /* a view's SQL, if the database shows it; never in a visible catalog */
    const struct rg_column *columns; /* in the table's order */
    size_t column_count;
    const struct rg_index *indexes;
    size_t index_count;
    const struct rg_foreign_key *foreign_keys;
    size_t foreign_key_count;
    bool is_view;
};

struct rg_schema {
    const char *name;
    const char *charset;
    const char *collation;
};

struct rg_collation {
    const char *name;
    const char *charset;
    unsigned id;
    bool is_default; /* of its character set */
};

struct rg_variable {
    const char *name; /* in lower case */
    const char *value;
};

struct rg_catalog {
    enum rg_flavor flavor;
    unsigned version;         /* 101119 for 10.11.19 */
    const char *version_text; /* as VERSION() gives it */
    unsigned lower_case_table_names;
    const struct rg_schema *schemas;
    size_t schema_count;
    const struct rg_table *tables;
    size_t table_count;
    const struct rg_collation *collations;
    size_t collation_count;
    const struct rg_variable *variables; /* the server's globals; none in a visible catalog */
    size_t variable_count;
};

#endif
