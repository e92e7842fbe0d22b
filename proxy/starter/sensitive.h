/* sensitive.h: guessing from its name and type whether a column holds secrets or personal data. */
#ifndef PROXY_STARTER_SENSITIVE_H
#define PROXY_STARTER_SENSITIVE_H

#include <readgate/catalog.h>

struct treatment {
    bool hidden;
    enum rg_mask mask;
};

struct treatment suggest_treatment(const struct rg_table *table, const struct rg_column *column);

#endif
