/* vocabulary.h: finds keywords and functions by name. Immutable once made. */
#ifndef PLUGIN_SYNTAX_VOCABULARY_H
#define PLUGIN_SYNTAX_VOCABULARY_H

#include <readgate/role.h>

#include "common/text.h"

enum {
    VOCABULARY_SLOT_BITS = 11,
    VOCABULARY_SLOTS = 1 << VOCABULARY_SLOT_BITS,
};

/* Two hash tables. A slot holds one more than an index into `keywords` or `functions`, or 0. */
struct vocabulary {
    uint16_t keyword_slots[VOCABULARY_SLOTS];
    uint16_t function_slots[VOCABULARY_SLOTS];
};

/* Takes a zeroed vocabulary. False, after an RG_FINDING_ERROR, if the role's lists of functions are
 * wrong. */
MUST_CHECK bool vocabulary_init(struct vocabulary *vocabulary, const struct rg_role *role,
                                const struct rg_findings *findings);

#endif
