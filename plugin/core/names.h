/* names.h: when two names are the same name to the database. */
#ifndef PLUGIN_CORE_NAMES_H
#define PLUGIN_CORE_NAMES_H

#include <readgate/catalog.h>

#include "common/text.h"

enum {
    LONGEST_COLUMN_NAME = 64 /* in characters, on MariaDB and MySQL */
};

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

/* Whether every server reads and compares the name alike. No name that we make up is plain. */
bool is_plain_name(struct rg_text name);
/* The slow half of name_equal, for names of one length. */
bool name_equal_beyond_ascii(enum name_case rule, struct rg_text a, struct rg_text b);

static inline bool name_equal(enum name_case rule, struct rg_text a, struct rg_text b)
{
    if (a.len != b.len)
        return false;
    if (rule == NAME_EXACT)
        return text_equal(a, b);
    return text_equal_ignoring_case(a, b) ||
           (rule == NAME_FOLDED && !text_is_ascii(a) && name_equal_beyond_ascii(rule, a, b));
}

/* Writes the form that equal names share, which takes `name.len` bytes, and returns it. */
struct rg_text name_fold(enum name_case rule, struct rg_text name, char *folded);

#endif
