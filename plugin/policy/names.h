/* names.h: when two names are the same name to the database. */
#ifndef PLUGIN_POLICY_NAMES_H
#define PLUGIN_POLICY_NAMES_H

#include <readgate/catalog.h>

#include "common/text.h"

enum name_case {
    NAME_EXACT,
    NAME_ASCII_FOLDED,
    NAME_FOLDED, /* accented Latin, Greek and Cyrillic letters too */
};

/* For columns, their aliases, and indexes. */
static inline enum name_case name_case_of_columns(const struct rg_catalog *catalog)
{
    return catalog->flavor == RG_SQLITE ? NAME_ASCII_FOLDED : NAME_FOLDED;
}

/* For schemas, tables and their aliases. */
static inline enum name_case name_case_of_tables(const struct rg_catalog *catalog)
{
    if (catalog->flavor == RG_SQLITE)
        return NAME_ASCII_FOLDED;
    return catalog->lower_case_table_names != 0 ? NAME_FOLDED : NAME_EXACT;
}

bool name_equal(enum name_case rule, struct rg_text a, struct rg_text b);

/* Writes the form that equal names share, which takes `name.len` bytes, and returns it. */
struct rg_text name_fold(enum name_case rule, struct rg_text name, char *folded);

#endif
