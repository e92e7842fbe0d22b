#include "common/latin1.h"

#include "common/text.h"

enum {
    FIRST_SPECIAL_BYTE = 0x80
};

/* The servers' latin1 is Windows-1252 with its five gaps filled, which iconv does not have. */
static const uint16_t latin1_specials[] = {
    0x20ac, 0x0081, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021, 0x02c6, 0x2030, 0x0160,
    0x2039, 0x0152, 0x008d, 0x017d, 0x008f, 0x0090, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
    0x2013, 0x2014, 0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0x009d, 0x017e, 0x0178,
};

static bool is_special(uint32_t byte)
{
    return byte >= FIRST_SPECIAL_BYTE && byte < FIRST_SPECIAL_BYTE + COUNT_OF(latin1_specials);
}

int latin1_byte(uint32_t code_point)
{
    if (code_point <= UINT8_MAX && !is_special(code_point))
        return (int)code_point;
    for (size_t i = 0; i < COUNT_OF(latin1_specials); i++) {
        if (latin1_specials[i] == code_point)
            return (int)(FIRST_SPECIAL_BYTE + i);
    }
    return '?';
}

uint32_t latin1_code_point(unsigned char byte)
{
    return is_special(byte) ? latin1_specials[byte - FIRST_SPECIAL_BYTE] : byte;
}
