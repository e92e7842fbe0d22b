/* refused.h: what to say about a function that is not in the table. */
#ifndef PLUGIN_VOCABULARY_REFUSED_H
#define PLUGIN_VOCABULARY_REFUSED_H

#include <readgate/catalog.h>

#include "common/text.h"

/* Why a built-in is left out, as in "it takes locks". NULL if it is no such built-in. */
const char *why_function_is_refused(struct rg_text name);

/* How `dialect` spells a function of another database, or NULL. */
const char *function_in_other_words(struct rg_text name, enum rg_flavor dialect);

#endif
