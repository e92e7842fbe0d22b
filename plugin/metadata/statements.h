/* statements.h: what SHOW, DESCRIBE and queries on information_schema share. */
#ifndef PLUGIN_METADATA_STATEMENTS_H
#define PLUGIN_METADATA_STATEMENTS_H

#include "plugin/bind/information.h"
#include "plugin/metadata/layouts.h"
#include "plugin/metadata/metadata.h"

/* A SHOW statement, or the one that a DESCRIBE stands for. */
struct show {
    const struct layout *layout;
    bool full;
    bool is_definition; /* SHOW CREATE, to which sql_select_limit does not apply */
    const char *schema; /* these two as the catalog spells them, or NULL for all */
    const char *table;
    struct rg_text pattern; /* absent without LIKE */
    struct expr *where;
};

/* False, with an error, if a table of the database is read beside information_schema. */
MUST_CHECK bool reads_only_metadata(struct check *check);

/* After the word SHOW. */
void parse_show(struct parser *parser);
/* After DESCRIBE, at the table's name. */
void parse_describe(struct parser *parser);
void print_show(struct check *check, const struct show *show);

#endif
