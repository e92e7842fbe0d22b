/* collation.h: text compared and matched as the servers do it in information_schema. */
#ifndef PROXY_METADATA_COLLATION_H
#define PROXY_METADATA_COLLATION_H

#include <locale.h>
#include <sqlite3.h>

#include "common/information_schema.h"

struct collation {
    enum information_collation kind;
    locale_t letters; /* of UTF-8, for the case of letters beyond ASCII */
};

/* Removes the first character of `text`, which is not empty. A stray byte counts as one. */
uint32_t take_character(struct rg_text *text);

int collation_compare(struct collation collation, struct rg_text a, struct rg_text b);
/* Here trailing spaces count. */
bool collation_equal(struct collation collation, struct rg_text a, struct rg_text b);
/* SQL's LIKE. Takes time in proportion to the product of the two lengths, at most. */
bool collation_like(struct collation collation, struct rg_text text, struct rg_text pattern,
                    uint32_t escape);

/* Returns an SQLite code. `letters` must outlive the connection. */
int collations_register(sqlite3 *db, locale_t letters);

#endif
