/* builder.h: makes a catalog from rows of text, which every kind of database gives in one shape. */
#ifndef PROXY_CATALOG_BUILDER_H
#define PROXY_CATALOG_BUILDER_H

#include "common/buffer.h"
#include "proxy/catalog/catalog.h"

/*
 * The fields of each kind of row. A flag is "1" or "0". Tables come before their parts, and the
 * columns of a table, an index or a foreign key come in their order. Positions only
 * serve the digest.
 */
enum row_kind {
    SCHEMA_ROW,    /* name, charset, collation */
    COLLATION_ROW, /* name, charset, id, is_default */
    VARIABLE_ROW,  /* name, value */
    /* The others start with the schema and the table. */
    TABLE_ROW,       /* is_view, engine, collation, comment */
    VIEW_ROW,        /* definition */
    COLUMN_ROW,      /* position; then the fields of struct rg_column up to `generated` */
    INDEX_ROW,       /* name, type, unique, ignored, partial, clustered, sqlite_name; and of one
                        part: column, prefix_length, descending, position */
    FOREIGN_KEY_ROW, /* name, referenced schema and table; one column, what it references */
    KEY_RULES_ROW,   /* name of a foreign key, referenced index, on update, on delete */
};

enum {
    MAX_ROW_FIELDS = 20
};

struct builder {
    struct catalog *catalog;
    const struct catalog_request *request;

    struct arena scratch;
    struct map tables;     /* of struct rg_table, by schema and name */
    struct map strings;    /* most types and collations repeat */
    struct scope of_views; /* the words of the views in scope */
    struct buffer key;
    bool failed;
};

void builder_set_connected(const struct builder *builder, bool connected);
/* From text such as "10.11.19-MariaDB". */
void builder_set_version(struct builder *builder, enum rg_flavor flavor, const char *version);
/* Whether the table is in scope, or may be read by a view that is. */
bool builder_wants(const struct builder *builder, const char *schema, const char *table);
/* Widens the scope to what a view may read. Do so for all views before adding any table. */
void builder_follow_view(struct builder *builder, const char *definition);
/* Copies the row, unless it is out of scope. NULL fields are SQL's NULL. */
void builder_add(struct builder *builder, enum row_kind kind, const char *const *row,
                 size_t field_count);
/* Also frees what the builder holds. False if memory ran out at some point. */
MUST_CHECK bool builder_finish(struct builder *builder);

MUST_CHECK bool read_server_catalog(struct builder *builder, struct rg_error *error);
MUST_CHECK bool read_sqlite_catalog(struct builder *builder, struct rg_error *error);

#endif
