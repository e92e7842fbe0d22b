/* definition.h: the text of SHOW CREATE, in each server's layout, since ORMs parse it. */
#ifndef PROXY_METADATA_DEFINITION_H
#define PROXY_METADATA_DEFINITION_H

#include <readgate/catalog.h>

#include "common/buffer.h"

struct definition {
    const struct rg_catalog *catalog;
    char quote; /* of names */
    struct buffer text;
};

/* A table or a view. */
void define_table(struct definition *definition, const struct rg_table *table);
void define_schema(struct definition *definition, const struct rg_schema *schema);

#endif
