#include "common/mask_names.h"

#include <readgate/catalog.h>

const char *const mask_names[] = {
    [RG_MASK_NONE] = "none",
    [RG_MASK_REDACT] = "redact",
    [RG_MASK_NULL] = "null",
    [RG_MASK_LAST4] = "last4",
    [RG_MASK_EMAIL] = "email",
    [RG_MASK_HASH] = "hash",
    NULL,
};
