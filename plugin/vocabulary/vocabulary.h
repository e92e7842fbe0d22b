/* vocabulary.h: finds keywords and functions by name. Immutable once made. */
#ifndef PLUGIN_VOCABULARY_VOCABULARY_H
#define PLUGIN_VOCABULARY_VOCABULARY_H

#include <endian.h>
#include <limits.h>
#include <readgate/role.h>

#include "common/text.h"
#include "plugin/vocabulary/functions.h"
#include "plugin/vocabulary/token.h"

enum {
    VOCABULARY_SLOT_BITS = 11,
    VOCABULARY_SLOTS = 1 << VOCABULARY_SLOT_BITS,
    KEYWORD_SIZE = 26, /* which makes a keyword 32 bytes */
};

/* What a word is in one dialect. */
struct meaning {
    uint8_t type;  /* enum token_type */
    uint8_t flags; /* of enum token_flag */
};

struct keyword {
    char name[KEYWORD_SIZE];
    struct meaning in[RG_SQLITE + 1];
};

extern const struct keyword keywords[];
extern const size_t keyword_count;

/* Two hash tables. A slot holds one more than an index into `keywords` or `functions`, or 0. */
struct vocabulary {
    uint16_t keyword_slots[VOCABULARY_SLOTS];
    uint16_t function_slots[VOCABULARY_SLOTS];
    bool denied[VOCABULARY_SLOTS]; /* by the role, for each of `functions` */
};

/* Takes a zeroed vocabulary. False, after an RG_FINDING_ERROR, if the role's lists of functions are
 * wrong. */
MUST_CHECK bool vocabulary_init(struct vocabulary *vocabulary, const struct rg_role *role,
                                const struct rg_findings *findings);

/* Below, a `word` is not empty, and has no space or control character. */

/* The first eight bytes, the first one lowest, with zeros past the end. */
static inline uint64_t head_of(struct rg_text text)
{
    uint64_t head = 0;

    if (text.len >= sizeof head) {
        memcpy(&head, text.data, sizeof head);
        return le64toh(head);
    }
    for (size_t i = text.len; i > 0; i--)
        head = head << 8 | (unsigned char)text.data[i - 1];
    return head;
}

/* The same, where eight bytes can be read whatever the length. */
static inline uint64_t head_in_sight(struct rg_text text)
{
    uint64_t head = head_of((struct rg_text){ text.data, sizeof head });

    return text.len < sizeof head ? head & ((UINT64_C(1) << text.len * CHAR_BIT) - 1) : head;
}

static inline uint64_t without_case(uint64_t head)
{
    return head & ~UINT64_C(0x2020202020202020);
}

static inline size_t first_slot(uint64_t head, size_t len)
{
    return (without_case(head) + len) * UINT64_C(0x9E3779B97F4A7C15) >> (64 - VOCABULARY_SLOT_BITS);
}

static inline size_t next_slot(size_t slot)
{
    return (slot + 1) % VOCABULARY_SLOTS;
}

/* Whether `word` is `name` in any case. */
static inline bool word_spells(struct rg_text word, const char *name)
{
    for (size_t i = 0; i < word.len; i++) {
        if (((word.data[i] ^ name[i]) & ~0x20) != 0)
            return false;
    }
    return name[word.len] == '\0';
}

/* What the word is in the dialect. `head` is the word's. */
static inline struct meaning meaning_of(const struct vocabulary *vocabulary, struct rg_text word,
                                        uint64_t head, enum rg_flavor dialect)
{
    for (size_t slot = first_slot(head, word.len); vocabulary->keyword_slots[slot] != 0;
         slot = next_slot(slot)) {
        const struct keyword *keyword = &keywords[(size_t)vocabulary->keyword_slots[slot] - 1];

        if (without_case(head ^ head_of((struct rg_text){ keyword->name, KEYWORD_SIZE })) == 0 &&
            (word.len < sizeof head || word_spells(word, keyword->name)))
            return keyword->in[dialect];
    }
    return (struct meaning){ TOKEN_WORD, 0 };
}

/* A function of this name in one of `dialects`, whatever its `since`; or NULL. */
const struct function *find_function(const struct vocabulary *vocabulary, struct rg_text word,
                                     unsigned dialects);

/* The word of `list`, which has single spaces between them, that `text` spells; or absent text. */
struct rg_text word_in_list(struct rg_text text, const char *list);

#endif
