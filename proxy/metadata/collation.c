#include "proxy/metadata/collation.h"

#include <wctype.h>

#include "common/utf8.h"

enum {
    FIRST_ACCENTED = 0xC0,
    ASCII_END = 0x80,
    REPLACEMENT_CHARACTER = 0xFFFD,
};

uint32_t take_character(struct rg_text *text)
{
    uint32_t character = (unsigned char)text->data[0];
    size_t len = character < ASCII_END ? 1 : utf8_decode(*text, &character);

    if (len == 0) {
        character = REPLACEMENT_CHARACTER;
        len = 1;
    }
    text->data += len;
    text->len -= len;
    return character;
}

static uint32_t general_weight(uint32_t character, locale_t letters)
{
    /* From U+00C0 to U+017F, with a dot where the letter stands for itself. */
    static const char base_letters[] =
        "AAAAAA.CEEEEIIII.NOOOOO..UUUUY.SAAAAAA.CEEEEIIII.NOOOOO..UUUUY.Y"
        "AAAAAACCCCCCCCDD..EEEEEEEEEEGGGGGGGGHH..IIIIIIIIII..JJKK.LLLLLL."
        "...NNNNNN...OOOOOO..RRRRRRSSSSSSSSTTTT..UUUUUUUUUUUUWWYYYZZZZZZS";
    uint32_t place = character - FIRST_ACCENTED;

    if (place < sizeof base_letters - 1 && base_letters[place] != '.')
        return (uint32_t)base_letters[place];
    return towupper_l(character, letters);
}

static uint32_t weight(struct collation collation, uint32_t character)
{
    bool ascii = character < ASCII_END;

    if (collation.kind == INFO_COLLATE_LOWERED)
        return ascii ? (uint32_t)ascii_lower((char)character)
                     : towlower_l(character, collation.letters);
    if (collation.kind != INFO_COLLATE_GENERAL)
        return character;
    if (ascii)
        return character >= 'a' && character <= 'z' ? character - ('a' - 'A') : character;
    return general_weight(character, collation.letters);
}

int collation_compare(struct collation collation, struct rg_text a, struct rg_text b)
{
    /* Names mostly start alike, and equal ASCII bytes are equal in every collation. */
    size_t same = 0;
    while (same < a.len && same < b.len && a.data[same] == b.data[same] &&
           (unsigned char)a.data[same] < ASCII_END)
        same++;
    a = (struct rg_text){ a.data + same, a.len - same };
    b = (struct rg_text){ b.data + same, b.len - same };

    while (a.len > 0 || b.len > 0) {
        uint32_t left = a.len > 0 ? weight(collation, take_character(&a)) : ' ';
        uint32_t right = b.len > 0 ? weight(collation, take_character(&b)) : ' ';

        if (left != right)
            return left < right ? -1 : 1;
    }
    return 0;
}

bool collation_equal(struct collation collation, struct rg_text a, struct rg_text b)
{
    while (a.len > 0 && b.len > 0) {
        if (weight(collation, take_character(&a)) != weight(collation, take_character(&b)))
            return false;
    }
    return a.len == b.len;
}

/* Takes one character from each. */
static bool match_character(struct collation collation, struct rg_text *text,
                            struct rg_text *pattern, uint32_t escape)
{
    uint32_t wanted = take_character(pattern);
    uint32_t found = take_character(text);

    if (wanted == escape && pattern->len > 0)
        wanted = take_character(pattern);
    else if (wanted == '_')
        return true;
    return weight(collation, wanted) == weight(collation, found);
}

bool collation_like(struct collation collation, struct rg_text text, struct rg_text pattern,
                    uint32_t escape)
{
    /* Only the latest `%` ever has to take more. */
    struct rg_text after_wildcard = { 0 };
    struct rg_text untaken = { 0 };

    for (;;) {
        if (pattern.len > 0 && pattern.data[0] == '%') {
            take_character(&pattern);
            after_wildcard = pattern;
            untaken = text;
        } else if (text.len == 0) {
            return pattern.len == 0;
        } else if (pattern.len == 0 || !match_character(collation, &text, &pattern, escape)) {
            if (untaken.len == 0)
                return false;
            take_character(&untaken);
            text = untaken;
            pattern = after_wildcard;
        }
    }
}

static int compare_general(void *letters, int a_len, const void *a, int b_len, const void *b)
{
    return collation_compare((struct collation){ INFO_COLLATE_GENERAL, letters },
                             (struct rg_text){ a, (size_t)a_len },
                             (struct rg_text){ b, (size_t)b_len });
}

static int compare_lowered(void *letters, int a_len, const void *a, int b_len, const void *b)
{
    return collation_compare((struct collation){ INFO_COLLATE_LOWERED, letters },
                             (struct rg_text){ a, (size_t)a_len },
                             (struct rg_text){ b, (size_t)b_len });
}

static int compare_exact(void *letters, int a_len, const void *a, int b_len, const void *b)
{
    return collation_compare((struct collation){ INFO_COLLATE_EXACT, letters },
                             (struct rg_text){ a, (size_t)a_len },
                             (struct rg_text){ b, (size_t)b_len });
}

int collations_register(sqlite3 *db, locale_t letters)
{
    /* SQLite has "binary" itself. */
    static int (*const comparisons[])(void *, int, const void *, int, const void *) = {
        [INFO_COLLATE_GENERAL] = compare_general,
        [INFO_COLLATE_LOWERED] = compare_lowered,
        [INFO_COLLATE_EXACT] = compare_exact,
    };
    int status = SQLITE_OK;

    for (unsigned kind = 0; kind < COUNT_OF(comparisons) && status == SQLITE_OK; kind++)
        status = sqlite3_create_collation(db, information_collation_name(kind), SQLITE_UTF8,
                                          letters, comparisons[kind]);
    return status;
}
